#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "reports/findings/causes/late_rank.hpp"
#include "reports/findings/causes/onset_finding.hpp"
#include "reports/findings/report/report_findings.hpp"
#include "reports/findings/report/sweeps.hpp"
#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"
#include "support/strings.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

// Cold caches alone make any first call slower, but by less than this.
constexpr double least_cold_ratio = 3, least_cold_seconds = 2e-3;
// One process's first call is a single sample, which a busy machine can delay by several ms.
constexpr double least_lone_cold_seconds = 25e-3;
constexpr double least_launch_share = 0.7;  // a kernel of no cost would then save little
constexpr double most_noise = 0.1;  // twice the default threshold, so such a change is lost in it
// Quantiles that leave out this tail, and quartiles, lie so many standard deviations apart.
constexpr double tail = 0.15, tails_apart = 2.07, quartiles_apart = 1.35;

struct Symptom {
  double severity = 0;
  Finding found;  // its message follows the case's id
};

using Detector = std::optional<Symptom> (*)(const Case& measured, double seconds);

double first_use_seconds(const ProcessRun* process) {
  double seconds = *process->first_call;
  for (const auto& [phase, cost] : process->cold) {
    if (phase != "first_launch") seconds += cost;  // that one is part of the first call
  }
  return seconds;
}

// The process with the median first use or, if only the first process was cold, that one.
const ProcessRun* cold_process(const Case& measured, double seconds) {
  std::vector<const ProcessRun*> timed;
  for (const ProcessRun& process : measured.processes) {
    if (process.first_call) timed.push_back(&process);
  }
  if (timed.empty()) return nullptr;
  const auto is_cold = [&](const ProcessRun* process, double least_added) {
    return first_use_seconds(process) >=
           std::max(least_cold_ratio * seconds, seconds + least_added);
  };
  const ProcessRun* first = timed.front();
  const auto middle = timed.begin() + (std::ssize(timed) - 1) / 2;
  std::ranges::nth_element(timed, middle, {}, first_use_seconds);
  if (is_cold(*middle, least_cold_seconds)) return *middle;
  return is_cold(first, least_lone_cold_seconds) ? first : nullptr;
}

std::optional<Symptom> cold_start(const Case& measured, double seconds) {
  const ProcessRun* process = cold_process(measured, seconds);
  if (process == nullptr || !measured.steps.empty()) return std::nullopt;
  const double cold = first_use_seconds(process);
  std::vector<std::string> listed;
  Value phases = Value::object();
  for (const auto& [phase, cost] : process->cold) {
    listed.push_back(phase + " " + format_seconds(cost));
    phases.set(phase, cost);
  }
  const std::string parts = listed.empty() ? "" : " (" + join(listed, ", ") + ")";
  Finding found{FindingKind::cold_start,
                fmt::format("the first call takes {}{}, against {} once warm", format_seconds(cold),
                            parts, format_seconds(seconds))};
  found.with("cold_seconds", cold).with("warm_seconds", seconds).with("ratio", cold / seconds);
  return Symptom{cold - seconds, found.with("phases", std::move(phases))};
}

std::optional<Symptom> launch_bound(const Case& measured, double seconds) {
  const auto launch = estimate(measured, "launch");
  if (!launch || launch->median < least_launch_share * seconds) return std::nullopt;
  const double share = std::min(1.0, launch->median / seconds);
  Finding found{FindingKind::launch_bound,
                fmt::format("launching takes {} of the {} per call, so a faster kernel "
                            "would not help; batch or fuse the work",
                            format_seconds(launch->median), format_seconds(seconds))};
  found.with("launch_seconds", launch->median).with("wall_seconds", seconds).with("share", share);

  // A call that blocks on a busy device also returns late, and only a trace tells the two apart.
  if (measured.gpu && measured.gpu->has_device_events && measured.gpu->calls > 0) {
    const double busy = measured.gpu->busy_seconds / static_cast<double>(measured.gpu->calls);
    if (busy >= least_launch_share * seconds) return std::nullopt;
    found.with("device_seconds", busy);
  }
  return Symptom{share, found};
}

std::optional<Symptom> slows_down(const Case& measured, double /*seconds*/) {
  const auto [course, onset, is_of_steps] = course_of(measured, "wall");
  if (!onset) return std::nullopt;
  return Symptom{onset->after / onset->before,
                 onset_finding(course, *onset, is_of_steps ? "step" : "call")};
}

// A standard deviation that a few outliers do not move, and that two levels do.
std::optional<double> deviation_of(const Case& measured) {
  const std::vector<double> samples = samples_of(measured, "wall");
  if (samples.size() >= 5)
    return (quantile(samples, 1 - tail) - quantile(samples, tail)) / tails_apart;
  const auto found = measured.summaries.find("wall");
  if (found == measured.summaries.end()) return std::nullopt;
  const SampleSummary& summary = found->second;
  if (!summary.lower_quartile || !summary.upper_quartile) return summary.stddev;
  return (*summary.upper_quartile - *summary.lower_quartile) / quartiles_apart;
}

Symptom noise(const char* cause, double level, std::string text) {
  return {level,
          Finding{FindingKind::noise, std::move(text)}.with("cause", cause).with(cause, level)};
}

std::optional<Symptom> spread(const Case& measured, double seconds) {
  const double level = deviation_of(measured).value_or(0) / seconds;
  if (level <= most_noise) return std::nullopt;
  return noise("spread", level,
               fmt::format("times vary by ±{:.0f}%, which hides small changes; `slowdiff ab` "
                           "cancels drift by measuring in pairs",
                           100 * level));
}

std::optional<Symptom> unsettled(const Case& measured, double /*seconds*/) {
  const auto& processes = measured.processes;
  const auto count = std::ranges::count(processes, std::optional(false), &ProcessRun::settled);
  if (2 * count <= std::ssize(processes)) return std::nullopt;
  return noise("unsettled", static_cast<double>(count) / static_cast<double>(processes.size()),
               fmt::format("times had not settled after warm-up in {} of {} processes; raise "
                           "--warmup or --budget",
                           count, processes.size()));
}

std::optional<Symptom> disturbed(const Case& measured, double /*seconds*/) {
  std::vector<double> shares;
  for (const ProcessRun& process : measured.processes) {
    if (process.disturbance) shares.push_back(*process.disturbance);
  }
  const double level = shares.empty() ? 0 : median(shares);
  if (level <= most_noise) return std::nullopt;
  return noise("disturbance", level,
               fmt::format("other work on the machine took {:.0f}% of the time; see `slowdiff "
                           "doctor`",
                           100 * level));
}

// Cases with one symptom.
struct Group {
  Symptom worst;
  std::vector<std::string> ids;  // the worst first

  void add(const std::string& id, Symptom symptom) {
    ids.push_back(id);
    if (ids.size() > 1 && symptom.severity <= worst.severity) return;
    worst = std::move(symptom);
    std::swap(ids.front(), ids.back());
  }

  Finding finding() && {
    const auto more =
        ids.size() > 1 ? fmt::format(" (the worst of {} such cases)", ids.size()) : "";
    worst.found.message.insert(0, ids.front() + more + ": ");
    worst.found.cases = std::move(ids);
    return std::move(worst.found);
  }
};

struct Check {
  Detector detect;
  bool per_scenario;  // noise belongs to the machine, so it is told once
};

constexpr Check checks[] = {{launch_bound, true}, {cold_start, true}, {slows_down, true},
                            {disturbed, false},   {unsettled, false}, {spread, false}};

Finding incomplete_trace(const Case& measured) {
  Value reasons = Value::array();
  for (const std::string& reason : measured.gpu->incomplete) reasons.push(reason);
  const std::string message =
      fmt::format("{}: the trace is incomplete, so its GPU totals may be too low: {}", measured.id,
                  join(measured.gpu->incomplete, "; "));
  return Finding{FindingKind::incomplete_trace, message, {}, {measured.id}}.with("reasons",
                                                                                 reasons);
}

}  // namespace

std::vector<Finding> find_in_cases(const Report& report) {
  std::vector<Finding> findings;
  std::map<std::pair<const Check*, std::string_view>, Group> groups;
  for (const Case& measured : report.cases) {
    if (measured.gpu && !measured.gpu->incomplete.empty()) {
      findings.push_back(incomplete_trace(measured));
    }
    if (auto late = measured.gpu ? late_rank(*measured.gpu) : std::nullopt) {
      late->cases = {measured.id};
      findings.push_back(std::move(*late));
    }
    const auto time = positive_time(measured);
    if (!time) continue;
    for (const Check& check : checks) {
      auto symptom = check.detect(measured, time->median);
      if (!symptom) continue;
      const auto scope = check.per_scenario ? measured.scenario : std::string_view();
      groups[{&check, scope}].add(measured.id, std::move(*symptom));
      // One cause of scatter is enough.
      if (!check.per_scenario || check.detect == slows_down) break;
    }
  }
  for (auto& [key, group] : groups) findings.push_back(std::move(group).finding());
  return findings;
}

}  // namespace slowdiff
