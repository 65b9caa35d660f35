#include "reports/model/metric.hpp"

#include <algorithm>
#include <span>

#include "support/strings.hpp"

namespace slowdiff {
namespace {

using enum Metric::Kind;

// "*" stands for any start of a counter's name.
constexpr std::pair<std::string_view, Metric::Traits> table[] = {
    {"wall", {wall, Unit::seconds, "wall time", &ProcessRun::samples}},
    {"cpu", {cpu, Unit::seconds, "CPU time", &ProcessRun::cpu_samples}},
    {"gpu", {gpu, Unit::seconds, "GPU time", &ProcessRun::gpu_samples}},
    {"kernel", {kernel, Unit::seconds, "kernel time", &ProcessRun::kernel_samples}},
    {"launch", {launch, Unit::seconds, "launch time", &ProcessRun::launch_samples}},
    {"memory", {memory, Unit::bytes, "peak memory"}},
    {"syscalls", {syscalls}},
    {"*page_faults", {page_faults}},
    {"*context_switches", {switches}},
    {"*_seconds", {other, Unit::seconds}},
    {"*_bytes", {other, Unit::bytes}},
    {"B/op", {other, Unit::bytes}},
    {"file-size", {other, Unit::bytes}},
    {"build-time", {other, Unit::seconds}}};

// Our own counters and those of the tools that we import.
constexpr std::string_view known_rates[] = {"items_per_second", "bytes_per_second",
                                            "flop_per_second", "ops", "MB/s"};

// A cost stays one in a rate, as in "miss_rate".
constexpr std::string_view cost_words[] = {
    "latency",  "error",   "errors", "miss",   "misses",  "drop",     "drops",   "fail",  "failure",
    "failures", "loss",    "fault",  "faults", "timeout", "timeouts", "retries", "stall", "stalls",
    "inv",      "inverse", "cost",   "loops",  "hops",    "stops",    "pops",    "allocs"};
constexpr std::string_view gain_words[] = {
    "rate",  "framerate", "bitrate", "throughput", "goodput",    "bandwidth",   "bw",
    "speed", "speedup",   "score",   "accuracy",   "efficiency", "utilization", "utilisation",
    "ipc",   "hz",        "khz",     "mhz",        "ghz",        "tps",         "rps",
    "ips",   "mips",      "hit",     "hits",       "occupancy",  "recall"};
constexpr std::string_view gain_endings[] = {"ops",    "qps",       "fps",        "bps",
                                             "persec", "persecond", "throughput", "bandwidth"};
constexpr std::string_view time_units[] = {"s",  "sec", "secs", "second", "seconds", "ms",
                                           "us", "ns",  "min",  "minute", "hour",    "cycle"};

// Absent where the name gives no hint.
std::optional<bool> is_named_as_a_cost(std::string name) {
  for (std::size_t at = 0; (at = name.find('/', at)) != name.npos;) name.replace(at, 1, " per ");
  const std::vector<std::string> words = words_of(name);
  const auto is_in = [](std::span<const std::string_view> list) {
    return [list](std::string_view word) { return std::ranges::count(list, word) > 0; };
  };
  if (std::ranges::any_of(words, is_in(cost_words))) return true;
  if (const auto per = std::ranges::find(words, "per"); per != words.end()) {
    if (std::any_of(per, words.end(), is_in(time_units))) return false;
    if (std::any_of(words.begin(), per, is_in(time_units))) return true;
  }
  for (const std::string& word : words) {
    const auto ends_it = [&](std::string_view ending) { return word.ends_with(ending); };
    if (is_in(gain_words)(word) || std::ranges::any_of(gain_endings, ends_it)) return false;
  }
  return std::nullopt;
}

}  // namespace

Metric::Metric(std::string metric_name) : name(std::move(metric_name)) {
  for (const auto& [pattern, row] : table) {
    if (pattern[0] == '*' ? name.ends_with(pattern.substr(1)) : name == pattern) traits = row;
  }
  if (!is(other)) return;
  if (std::ranges::count(known_rates, name) > 0) {
    lower_is_better = false;
    return;
  }
  const bool is_amount = traits.unit != Unit::none && !name.ends_with("per_seconds");
  const std::optional<bool> is_cost = is_amount ? true : is_named_as_a_cost(name);
  lower_is_better = is_cost.value_or(true);
  if (!is_amount) direction = is_cost ? Direction::by_name : Direction::assumed;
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
