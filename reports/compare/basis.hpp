#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "reports/model/metric.hpp"

namespace slowdiff {

// What a case's figure for a metric stands for. Two files can differ in that though the code did
// not, as when the harness was upgraded.
struct Basis {
  enum class Timing : std::uint8_t {
    usual,
    whole_trace,  // as against one step of it
    gpu_batch,    // nvbench's, as against its cold time
    host_only,    // nvbench's, likewise
  };

  Timing timing = Timing::usual;
  bool is_mean = false;  // since the file keeps no median
  // Google Benchmark's versions scale the figures of threaded runs differently. This turns them
  // into those of version 1.9.0, and is absent where the version or the counter's kind is unknown.
  std::optional<float> scale = 1;
};

Basis basis_of(const Report& report, const Case& measured, const Metric& metric);

// "a whole trace"
const char* describe(Basis::Timing timing);

// The mean of a case's samples, or else of its summary.
std::optional<SampleSummary> mean_of(const Case& measured, const Metric& metric);

// The threads of a Google Benchmark case; 1 for any other.
double harness_threads(const Report& report, const Case& measured);
// The version of Google Benchmark that wrote the report, for messages.
std::string harness_version(const Report& report);

// Whether the figure comes from the case's trace, and so is too low if that lost records.
bool is_from_trace(const Case& measured, const Metric& metric);

}  // namespace slowdiff
