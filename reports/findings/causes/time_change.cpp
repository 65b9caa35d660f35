#include "reports/findings/causes/time_change.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"
#include "support/strings.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

constexpr double fewest_split_samples = 20;  // with fewer, timer ticks split CPU time as well
constexpr double least_missed_cpu = 0.2;     // of wall time; the probe's own cost adds less
constexpr double wait_allowance = 2;  // a wait that the tracer saw gets the benefit of the doubt
constexpr double most_stretch = 4;    // of work by queueing; longer is a wait that went unseen
constexpr double least_parallel_cpus = 1.15;  // one thread's helpers keep fewer CPUs busy

std::optional<double> centre(const Case& measured, const Metric& metric, bool by_mean) {
  const std::vector<double> samples = samples_of(measured, metric);
  if (!samples.empty()) return by_mean ? mean(samples) : median(samples);
  const std::optional<Estimate> summary = estimate(measured, metric);
  return summary ? std::optional(summary->median) : std::nullopt;
}

bool has_sampled_split(const Case& measured) {
  const Profile& profile = profile_of(measured);
  const double cpu = figure(profile.totals, "cpu_seconds");
  return profile.sample_seconds && cpu > fewest_split_samples * *profile.sample_seconds;
}

// The share of CPU time spent in the kernel. The kernel's own split goes by timer ticks, and so
// gives short processes no kernel time at all. The probe's samples of user code are far finer, and
// bound it: what they leave is the kernel's, but for what ended threads left unsampled.
std::optional<double> kernel_share(const Case& measured, bool from_samples) {
  const double kernel = figure(measured.counters, "system_seconds");
  const double both = kernel + figure(measured.counters, "user_seconds");
  std::optional<double> by_ticks;
  if (measured.counters.contains("system_seconds") && both > 0) by_ticks = kernel / both;
  if (!from_samples) return by_ticks;
  const Profile& profile = profile_of(measured);
  const double cpu = figure(profile.totals, "cpu_seconds");
  const double most = std::max(0.0, 1 - total(profile.stacks) / cpu);
  const double least = std::max(0.0, most - figure(profile.totals, "unsampled_seconds") / cpu);
  return std::clamp(by_ticks.value_or(most), least, most);
}

// The timed pass misses the CPU time of children that live on, which would pass for waiting.
double with_live_children(const Case& measured, double wall, double cpu) {
  const Figures& totals = profile_of(measured).totals;
  const double tree = figure(totals, "cpu_seconds");
  const double probed_wall = figure(totals, "wall_seconds");
  if (probed_wall <= 0) return cpu;
  const double scaled = tree * std::min(1.0, wall / probed_wall);
  return scaled > cpu + least_missed_cpu * wall ? scaled : cpu;
}

TimeUse time_use(const Case& measured, double seconds, const Metric& metric, bool by_mean,
                 bool from_samples) {
  TimeUse use{.wall = seconds};
  if (measured.own_clock && !metric.is(Metric::Kind::cpu)) return use;
  use.cpu = metric.is(Metric::Kind::cpu) ? seconds : centre(measured, "cpu", by_mean);
  if (!use.cpu && measured.counters.contains("user_seconds")) {
    use.cpu =
        figure(measured.counters, "user_seconds") + figure(measured.counters, "system_seconds");
  }
  // Most harnesses give no CPU time, which is then all that the tracer did not see waiting.
  if (const Profile& profile = profile_of(measured); !use.cpu && profile.sample_seconds) {
    use.cpu = std::max(0.0, seconds - total(profile.waiting_seconds));
  }
  if (!use.cpu) return use;
  if (!metric.is(Metric::Kind::cpu)) use.cpu = with_live_children(measured, seconds, *use.cpu);
  if (const auto share = kernel_share(measured, from_samples)) use.kernel = *share * *use.cpu;
  return use;
}

// Time off the CPU in which the tracer found nothing blocked was spent ready to run.
void charge_queueing_to_work(TimeChange& change) {
  const Profile &base = profile_of(change.base), &head = profile_of(change.head);
  const bool traced = !base.syscalls_counted.empty() && !head.syscalls_counted.empty();
  const double work = change.user + change.kernel;
  if (!traced || change.lost_parallelism() || work <= 0 ||
      change.factor(*change.base_use.cpu, *change.head_use.cpu) < least_factor) {
    return;
  }
  const double blocked =
      wait_allowance * change.growth(total(base.waiting_seconds), total(head.waiting_seconds));
  const double queued = change.waiting - std::max(0.0, blocked);
  if (queued <= 0 || queued > most_stretch * work) return;
  change.queued = queued;
  change.waiting -= queued;
  change.user *= 1 + queued / work;
  change.kernel *= 1 + queued / work;
}

}  // namespace

bool TimeChange::lost_parallelism() const {
  const double before = base_use.busy_cpus(), after = head_use.busy_cpus();
  return std::max(before, after) >= least_parallel_cpus && factor(after, before) >= slight_factor;
}

double TimeChange::factor(double in_base, double in_head) const {
  const auto [less, more] = sign > 0 ? std::pair(in_base, in_head) : std::pair(in_head, in_base);
  if (less > 0) return more / less;
  return more > 0 ? HUGE_VAL : 1;
}

bool TimeChange::both_counted(const char* how) const {
  return profile_of(base).syscalls_counted == how && profile_of(head).syscalls_counted == how;
}

Finding TimeChange::charge(Finding found, double part) const {
  part = std::min(part, seconds);
  const std::string amount = part > (1 - negligible_share) * seconds ? "all" : amount_text(part);
  found.message += fmt::format(", about {} of the {} {}", amount, amount_text(seconds), verb());
  found.share = part / seconds;
  return found.with(amount_unit == Unit::seconds ? "added_seconds" : "added", sign * part);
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
  std::vector<std::string> told;
  for (const auto& [seconds, where] : parts) {
    if (seconds < negligible_share * change.seconds) break;
    told.push_back(format_seconds(seconds) + " " + where);
  }
  return join(told, ", ");
}

std::string seconds_text(double base, double head) {
  return format_seconds(base) + " -> " + format_seconds(head);
}

std::string times_text(double base, double head) {
  return (base > 0 ? format_seconds(base) : "0") + " -> " + (head > 0 ? format_seconds(head) : "0");
}

std::string counts_text(double base, double head) {
  return format_count(base) + " -> " + format_count(head);
}

std::vector<Moved> grown(const Figures& base, const Figures& head, double sign) {
  std::vector<Moved> moved;
  for (const auto& [name, value] : sign > 0 ? head : base) {
    Moved one{name, figure(base, name), figure(head, name)};
    if (sign * (one.head - one.base) > 0) moved.push_back(std::move(one));
  }
  std::ranges::stable_sort(moved, std::greater{}, &Moved::distance);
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
