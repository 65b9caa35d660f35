#include "reports/compare/basis.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "reports/model/tools.hpp"
#include "reports/model/trace_names.hpp"
#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr const char* version_key = "benchmark.version";

// Major, minor, patch and commits since, as in "v1.8.5-12-ga008bf82".
using Version = std::array<int, 4>;
// The first no longer divides real and manual time by the threads, nor the process's CPU time. The
// second divides the seconds of every rate by them.
constexpr Version undivided_times{1, 8, 5, 12}, divided_rates{1, 9, 5, 0};

std::optional<Version> version_of(const Report& report) {
  const auto found = report.environment.find(version_key);
  if (found == report.environment.end()) return Version{};  // it is recorded since 1.8.4
  const std::string& text = found->second;
  const char *next = text.data() + text.starts_with('v'), *const end = text.data() + text.size();
  Version version{};
  for (int& part : version) {
    next = std::from_chars(next, end, part).ptr;
    next += next != end;
  }
  // A copy inside another project can take that project's version, or none.
  return version >= Version{1, 8} && version[0] == 1 ? std::optional(version) : std::nullopt;
}

std::optional<float> thread_scale(const Report& report, const Case& measured,
                                  const Metric& metric) {
  const auto threads = static_cast<float>(harness_threads(report, measured));
  if (threads == 1) return 1;
  const std::optional<Version> version = version_of(report);
  if (!version) return std::nullopt;
  const bool divides_times = *version < undivided_times;
  const bool times_process = contains(measured.id, "/process_time");
  if (metric.is(Metric::Kind::wall)) return divides_times ? threads : 1;
  if (metric.is(Metric::Kind::cpu)) return divides_times && times_process ? threads : 1;
  if (metric.name != "items_per_second" && metric.name != "bytes_per_second") return std::nullopt;
  const bool follows_threads_cpu = !times_process && !contains(measured.id, "/real_time") &&
                                   !contains(measured.id, "/manual_time");
  return *version >= divided_rates || (divides_times && !follows_threads_cpu) ? 1 / threads : 1;
}

Basis::Timing timing_of(const Report& report, const Case& measured, const Metric& metric) {
  if (measured.whole_trace) return Basis::Timing::whole_trace;
  if (!tool_of(report).times_gpu_cold || !metric.is_clock()) return Basis::Timing::usual;
  const auto gpu = measured.summaries.find("gpu");
  if (gpu == measured.summaries.end()) return Basis::Timing::host_only;
  const auto batch = measured.counters.find("batch_seconds");
  const bool is_batch = batch != measured.counters.end() && gpu->second.mean == batch->second &&
                        !measured.summaries.contains("cpu");
  return is_batch ? Basis::Timing::gpu_batch : Basis::Timing::usual;
}

bool has_only_mean(const Case& measured, const Metric& metric) {
  const auto found = measured.summaries.find(metric.name);
  return found != measured.summaries.end() && found->second.mean && !found->second.median &&
         samples_of(measured, metric).empty();
}

}  // namespace

Basis basis_of(const Report& report, const Case& measured, const Metric& metric) {
  return {timing_of(report, measured, metric), has_only_mean(measured, metric),
          thread_scale(report, measured, metric)};
}

const char* describe(Basis::Timing timing) {
  switch (timing) {
    case Basis::Timing::whole_trace:
      return "the whole of a trace without steps";
    case Basis::Timing::gpu_batch:
      return "the GPU's batch time";
    case Basis::Timing::host_only:
      return "the host's time";
    case Basis::Timing::usual:
      break;
  }
  return "one call or step";
}

std::optional<SampleSummary> mean_of(const Case& measured, const Metric& metric) {
  if (const std::vector<double> samples = samples_of(measured, metric); !samples.empty()) {
    SampleSummary summary{.mean = mean(samples), .count = samples.size()};
    if (samples.size() > 1) summary.stddev = standard_deviation(samples);
    return summary;
  }
  const auto found = measured.summaries.find(metric.name);
  if (found == measured.summaries.end() || !found->second.mean) return std::nullopt;
  const SampleSummary& kept = found->second;
  return SampleSummary{.mean = kept.mean, .stddev = kept.stddev, .count = kept.count};
}

double harness_threads(const Report& report, const Case& measured) {
  if (!tool_of(report).counts_threads) return 1;
  // The harness appends its own count last, after any argument of that name.
  constexpr std::string_view label = "/threads:";
  const std::size_t at = measured.id.rfind(label);
  int threads = 1;
  if (at != std::string::npos) {
    std::from_chars(&measured.id[at + label.size()], &measured.id[measured.id.size()], threads);
  }
  return std::max(threads, 1);
}

std::string harness_version(const Report& report) {
  const auto found = report.environment.find(version_key);
  return found != report.environment.end() ? found->second : "one before v1.8.4";
}

bool is_from_trace(const Case& measured, const Metric& metric) {
  return measured.gpu && (measured.scenario == trace_scenario ||
                          (metric.is_gpus_clock() && samples_of(measured, metric).empty()));
}

}  // namespace slowdiff
