#include "reports/findings/causes/time_change.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

std::optional<double> centre(const Case& measured, const Metric& metric, bool by_mean) {
  const std::vector<double> samples = samples_of(measured, metric);
  if (!samples.empty()) return by_mean ? mean(samples) : median(samples);
  const std::optional<Estimate> summary = estimate(measured, metric);
  return summary ? std::optional(summary->median) : std::nullopt;
}

bool has_sampled_split(const Case& measured) {
  const Profile& profile = profile_of(measured);
  const double cpu = figure(profile.totals, "cpu_seconds");
  return profile.sample_seconds && cpu > 20 * *profile.sample_seconds;
}

// The share of CPU time spent in the kernel. rusage splits by timer ticks, and so gives short
// processes no kernel time at all; the probe's samples are far finer.
std::optional<double> kernel_share(const Case& measured, bool from_samples) {
  if (from_samples) {
    const Profile& profile = profile_of(measured);
    return std::max(0.0, 1 - total(profile.stacks) / figure(profile.totals, "cpu_seconds"));
  }
  const double kernel = figure(measured.counters, "system_seconds");
  const double both = kernel + figure(measured.counters, "user_seconds");
  if (!measured.counters.contains("system_seconds") || both <= 0) return std::nullopt;
  return kernel / both;
}

// The timed pass misses the CPU time of children that live on, which would pass for waiting.
double with_live_children(const Case& measured, double wall, double cpu) {
  const Figures& totals = profile_of(measured).totals;
  const double tree = figure(totals, "cpu_seconds");
  const double probed_wall = figure(totals, "wall_seconds");
  if (probed_wall <= 0) return cpu;
  const double scaled = tree * std::min(1.0, wall / probed_wall);
  return scaled > cpu + 0.2 * wall ? scaled : cpu;
}

TimeUse time_use(const Case& measured, double seconds, const Metric& metric, bool by_mean,
                 bool from_samples) {
  TimeUse use{.wall = seconds};
  use.cpu = metric.is(Metric::Kind::cpu) ? seconds : centre(measured, "cpu", by_mean);
  if (!use.cpu && measured.counters.contains("user_seconds")) {
    use.cpu =
        figure(measured.counters, "user_seconds") + figure(measured.counters, "system_seconds");
  }
  if (!use.cpu) return use;
  if (!metric.is(Metric::Kind::cpu)) use.cpu = with_live_children(measured, seconds, *use.cpu);
  if (const auto share = kernel_share(measured, from_samples)) use.kernel = *share * *use.cpu;
  return use;
}

// Time off the CPU in which the tracer found nothing blocked was spent ready to run.
void charge_queueing_to_work(TimeChange& change) {
  const Profile& base = profile_of(change.base);
  const Profile& head = profile_of(change.head);
  const auto traced = [](const Profile& profile) { return !profile.syscalls_counted.empty(); };
  const double work = change.user + change.kernel;
  if (!traced(base) || !traced(head) || change.lost_parallelism() || work <= 0 ||
      change.factor(*change.base_use.cpu, *change.head_use.cpu) < 1.05) {
    return;
  }
  // A wait that the tracer saw at all is given the benefit of the doubt.
  const double blocked =
      2 * change.growth(total(base.waiting_seconds), total(head.waiting_seconds));
  const double queued = change.waiting - std::max(0.0, blocked);
  constexpr double most_stretch = 4;
  if (queued <= 0 || queued > most_stretch * work) return;
  change.queued = queued;
  change.waiting -= queued;
  change.user *= 1 + queued / work;
  change.kernel *= 1 + queued / work;
}

}  // namespace

bool TimeChange::lost_parallelism() const {
  const double before = *base_use.cpu / base_use.wall;
  const double after = *head_use.cpu / head_use.wall;
  return std::max(before, after) >= 1.15 && factor(after, before) >= 1.1;
}

double TimeChange::factor(double in_base, double in_head) const {
  const double slow = sign > 0 ? in_head : in_base;
  const double fast = sign > 0 ? in_base : in_head;
  if (fast > 0) return slow / fast;
  return slow > 0 ? std::numeric_limits<double>::infinity() : 1;
}

Finding TimeChange::finding(std::string kind, const std::string& what, double part,
                            Value evidence) const {
  part = std::min(part, seconds);
  const std::string amount = part > 0.97 * seconds ? "all" : format_seconds(part);
  evidence.set("added_seconds", sign * part);
  return {.kind = std::move(kind),
          .message = fmt::format("{}, about {} of the {} {}", what, amount, format_seconds(seconds),
                                 verb()),
          .evidence = std::move(evidence),
          .share = part / seconds};
}

TimeChange split_time(const ComparedCase& compared, const CaseDiff& diff, double base_seconds,
                      double head_seconds) {
  const bool by_mean = diff.statistic == "mean";
  const bool sampled = has_sampled_split(compared.base) && has_sampled_split(compared.head);
  TimeChange change{
      .base = compared.base,
      .head = compared.head,
      .sign = head_seconds >= base_seconds ? 1.0 : -1.0,
      .seconds = std::abs(head_seconds - base_seconds),
      .decided = diff.verdict != Verdict::inconclusive,
      .base_use = time_use(compared.base, base_seconds, compared.metric, by_mean, sampled),
      .head_use = time_use(compared.head, head_seconds, compared.metric, by_mean, sampled)};
  if (!change.has_cpu()) return change;

  const double cpu = change.growth(*change.base_use.cpu, *change.head_use.cpu);
  const double kernel =
      change.has_kernel() ? change.growth(*change.base_use.kernel, *change.head_use.kernel) : 0;
  change.user = std::max(0.0, cpu - kernel);
  change.kernel = std::max(0.0, kernel);
  change.waiting = std::max(0.0, change.seconds - cpu);
  // Parts that shrank, or that ran in parallel, leave the others larger than the whole.
  const double parts = change.user + change.kernel + change.waiting;
  for (double* part : {&change.user, &change.kernel, &change.waiting}) {
    if (parts > 0) *part *= change.seconds / parts;
  }
  charge_queueing_to_work(change);
  return change;
}

std::string describe_split(const TimeChange& change) {
  std::vector<std::pair<double, const char*>> parts{
      {change.user * change.running_share(), change.has_kernel() ? "in user code" : "on the CPU"},
      {change.kernel * change.running_share(), "in the kernel"},
      {change.queued, "waiting for a free CPU"},
      {change.waiting, "waiting"}};
  std::stable_sort(parts.begin(), parts.end(), [](auto a, auto b) { return a.first > b.first; });
  std::string text;
  for (const auto& [seconds, where] : parts) {
    if (seconds < 0.03 * change.seconds) break;
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", format_seconds(seconds), where);
  }
  return text;
}

std::vector<Moved> grown(const Figures& base, const Figures& head, double sign) {
  std::vector<Moved> moved;
  for (const auto& [name, value] : sign > 0 ? head : base) {
    Moved one{name, figure(base, name), figure(head, name)};
    if (sign * (one.head - one.base) > 0) moved.push_back(std::move(one));
  }
  std::stable_sort(moved.begin(), moved.end(), [](const Moved& a, const Moved& b) {
    return std::abs(a.head - a.base) > std::abs(b.head - b.base);
  });
  return moved;
}

std::optional<Moved> counter_of(const Case& base, const Case& head, const std::string& name) {
  if (!base.counters.contains(name) || !head.counters.contains(name)) return std::nullopt;
  return Moved{name, base.counters.at(name), head.counters.at(name)};
}

double figure(const Figures& figures, const std::string& name) {
  const auto found = figures.find(name);
  return found == figures.end() ? 0 : found->second;
}

double total(const Figures& figures) {
  double sum = 0;
  for (const auto& [name, value] : figures) sum += value;
  return sum;
}

double total(const std::vector<SampledStack>& stacks) {
  double sum = 0;
  for (const SampledStack& stack : stacks) sum += stack.seconds;
  return sum;
}

const Profile& profile_of(const Case& measured) {
  static const Profile none;
  return measured.profile ? *measured.profile : none;
}

}  // namespace slowdiff
