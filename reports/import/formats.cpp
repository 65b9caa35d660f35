#include "reports/import/importer.hpp"

namespace slowdiff {

extern const ImportFormat google_benchmark_format, nvbench_format, hyperfine_format,
    codspeed_format, pytest_benchmark_format, pyperf_format, asv_format, chrome_trace_format,
    jmh_format, action_benchmark_format, bencher_format, catch2_format, go_format, criterion_format,
    nsight_systems_format, nsight_compute_format, libtest_format;

// The first whose `sniff` accepts a file reads it.
std::span<const ImportFormat* const> import_formats() {
  static constexpr const ImportFormat* formats[] = {
      &google_benchmark_format, &nvbench_format,        &hyperfine_format, &codspeed_format,
      &pytest_benchmark_format, &pyperf_format,         &asv_format,       &chrome_trace_format,
      &nsight_systems_format,   &nsight_compute_format, &jmh_format,       &action_benchmark_format,
      &bencher_format,          &catch2_format,         &go_format,        &libtest_format,
      &criterion_format,
  };
  return formats;
}

}  // namespace slowdiff
