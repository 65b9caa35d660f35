#include "reports/model/metric.hpp"

#include <cctype>

namespace slowdiff {
namespace {

using enum Metric::Kind;

// "*" stands for any start of a counter's name.
constexpr std::pair<std::string_view, Metric::Traits> table[] = {
    {"wall", {wall, Unit::seconds, "wall time", &ProcessRun::samples}},
    {"cpu", {cpu, Unit::seconds, "CPU time", &ProcessRun::cpu_samples}},
    {"gpu", {gpu, Unit::seconds, "GPU time", &ProcessRun::gpu_samples}},
    {"launch", {launch, Unit::seconds, "launch time", &ProcessRun::launch_samples}},
    {"memory", {memory, Unit::bytes, "peak memory"}},
    {"syscalls", {syscalls}},
    {"*page_faults", {page_faults}},
    {"*context_switches", {switches}},
    {"*_seconds", {other, Unit::seconds}},
    {"*_bytes", {other, Unit::bytes}}};

bool looks_like_a_rate(std::string name) {
  for (char& letter : name) letter = static_cast<char>(std::tolower(letter & 0xff));
  for (const char* ending : {"/s", "/sec", "_per_s", "flops", "ops", "qps", "fps"}) {
    if (name.ends_with(ending) && !name.ends_with("loops") && !name.ends_with("drops")) return true;
  }
  for (const char* part : {"per_sec", "persec", "throughput", "bandwidth"}) {
    if (name.find(part) != std::string::npos) return true;
  }
  return false;
}

}  // namespace

Metric::Metric(std::string metric_name) : name(std::move(metric_name)) {
  for (const auto& [pattern, row] : table) {
    if (pattern[0] == '*' ? name.ends_with(pattern.substr(1)) : name == pattern) traits = row;
  }
  lower_is_better = is_clock() || !looks_like_a_rate(name);
}

bool Metric::depends_on_speed() const {
  return is_clock() || name.ends_with("seconds") || !lower_is_better;
}

std::string Metric::description() const {
  if (is_clock()) return traits.words;
  return (traits.words ? traits.words : name) +
         (lower_is_better ? " (lower is better)" : " (higher is better)");
}

std::vector<std::string> named_metrics() {
  std::vector<std::string> names;
  for (const auto& [pattern, row] : table) {
    if (row.words != nullptr) names.emplace_back(pattern);
  }
  return names;
}

}  // namespace slowdiff
