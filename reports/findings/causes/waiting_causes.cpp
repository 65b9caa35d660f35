#include <fmt/core.h>

#include <algorithm>

#include "reports/findings/causes/causes.hpp"

namespace slowdiff {
namespace {

constexpr double cheapest_hand_off_seconds = 5e-6;  // two context switches
constexpr double least_hand_off_share = 0.02;       // small, as that price is a lower bound
constexpr double least_wait_share = 0.15;           // likewise: the tracer sees only part of a wait
constexpr double notable_wait = 0.25;  // beside the longest one, or the whole: less is incidental
constexpr std::size_t most_named_waits = 3;

// The calls whose waits grew enough to account for a good part of `part`.
std::vector<Moved> longer_waits(const TimeChange& change, double part) {
  std::vector<Moved> waits = grown(profile_of(change.base).waiting_seconds,
                                   profile_of(change.head).waiting_seconds, change.sign);
  if (waits.empty() || !change.base.profile || !change.head.profile) return {};
  const double most = waits[0].distance();
  if (most < least_wait_share * part) return {};
  std::erase_if(waits, [&](const Moved& wait) { return wait.distance() < notable_wait * most; });
  waits.resize(std::min<std::size_t>(waits.size(), most_named_waits));
  return waits;
}

Finding named_waits(const ProbedChange& change, const std::vector<Moved>& waits, double part) {
  const Figures& base = profile_of(change.base).syscalls;
  const Figures& head = profile_of(change.head).syscalls;
  std::string text = "waiting in ";
  Value names = Value::array();
  for (const Moved& wait : waits) {
    text += (names.items().empty() ? "" : ", ") + wait.name;
    names.push(wait.name);
    const double before = figure(base, wait.name);
    const double after = figure(head, wait.name);
    if (change.factor(before, after) > slight_factor) {
      text += fmt::format(" ({} times per call)", counts_text(before, after));
    }
  }
  Finding found{FindingKind::waiting, text};
  found.with("syscall", waits[0].name).with("syscalls", std::move(names));
  add_source(found, change.nearest.of_wait(waits[0].name));
  return change.charge(found.with_sides("seconds", waits[0].base, waits[0].head), part);
}

std::optional<Finding> placed_blocking(const ProbedChange& change) {
  std::optional<Finding> found = describe_blocking(change.base, change.head, change.sign);
  const std::vector<Moved> calls =
      grown(profile_of(change.base).blocks, profile_of(change.head).blocks, change.sign);
  if (!found || calls.empty()) return found;
  const std::optional<Place> place = change.nearest.of_wait(calls[0].name);
  add_source(*found, place ? place : change.nearest.of_calls(calls[0].name));
  return found;
}

// Work that ran side by side and now takes turns adds wall time, though no CPU time.
std::optional<Finding> lost_parallelism(const ProbedChange& change, double part) {
  const double before = change.base_use.busy_cpus(), after = change.head_use.busy_cpus();
  if (!change.lost_parallelism()) return std::nullopt;
  Finding found = placed_blocking(change).value_or(Finding{});
  found.kind = FindingKind::cpu_use;
  found.message = fmt::format("{} runs in parallel: {:.1f} -> {:.1f} CPUs busy{}{}",
                              change.sign > 0 ? "less" : "more", before, after,
                              found.message.empty() ? "" : "; ", found.message);
  return change.charge(found.with_sides("busy_cpus", before, after), part);
}

std::optional<Finding> blocked_cause(const ProbedChange& change, double part) {
  const std::vector<Moved> waits = longer_waits(change, part);
  if (!change.decided) {
    // A busy machine lengthens any wait, but it makes no program wait where it did not.
    const Figures& fast = profile_of(change.fast()).syscalls;
    const bool is_new = !waits.empty() && !fast.empty() && !fast.contains(waits[0].name) &&
                        waits[0].name != "futex";
    return is_new ? std::optional(named_waits(change, waits, part)) : std::nullopt;
  }
  if (!waits.empty()) return named_waits(change, waits, part);
  if (std::optional<Finding> found = lost_parallelism(change, part)) return found;
  if (std::optional<Finding> found = placed_blocking(change)) {
    return change.charge(*found, part);
  }
  // A probe that saw no longer wait speaks against one.
  if (change.both_counted("all") || part < majority * change.seconds) return std::nullopt;
  const auto off_cpu = [](const TimeUse& use) { return std::max(0.0, use.wall - *use.cpu); };
  const double before = off_cpu(change.base_use);
  const double after = off_cpu(change.head_use);
  Finding found{FindingKind::waiting,
                "time off the CPU: " + seconds_text(before, after) + " per call"};
  return change.charge(found.with_sides("seconds", before, after), part);
}

// Hand-offs between threads that keep the CPUs busy leave no idle time to measure them by.
std::optional<Finding> hand_offs(const ProbedChange& change) {
  const double more =
      change.growth(total(profile_of(change.base).blocks), total(profile_of(change.head).blocks));
  if (more * cheapest_hand_off_seconds < least_hand_off_share * change.seconds) return std::nullopt;
  return placed_blocking(change);
}

}  // namespace

std::optional<Finding> describe_blocking(const Case& base, const Case& head, double sign) {
  const auto doubled = [&](const Moved& count) {
    const double more = sign * (count.head - count.base);
    return more >= nearly_one && more >= std::min(count.base, count.head);
  };
  Finding found{FindingKind::waiting};
  Value names = Value::array();
  if (base.profile && head.profile) {
    for (const Moved& call : grown(base.profile->blocks, head.profile->blocks, sign)) {
      if (!doubled(call) || names.items().size() == most_named_waits) break;
      found.message += fmt::format("{}{}: {}", found.message.empty() ? "waits in " : ", ",
                                   call.name, counts_text(call.base, call.head));
      names.push(call.name);
    }
  }
  if (!found.message.empty()) {
    found.message += " per call";
    return found.with("syscall", names.items()[0]).with("syscalls", names);
  }
  const std::optional<Moved> switches = counter_of(base, head, "voluntary_context_switches");
  if (!switches || !doubled(*switches)) return std::nullopt;
  found.message = fmt::format("waits: {} per call", counts_text(switches->base, switches->head));
  return found.with_sides("waits", switches->base, switches->head);
}

std::vector<Finding> waiting_causes(const ProbedChange& change) {
  std::vector<Finding> findings;
  double part = change.waiting;
  const std::optional<Moved> queue = counter_of(change.base, change.head, "run_queue_seconds");
  // The counter is a mean, which a few disturbed samples raise: a wait with a name comes first.
  if (queue && longer_waits(change, part / notable_wait).empty()) {
    const double queued = std::clamp(change.growth(queue->base, queue->head), 0.0, part);
    if (change.decided && queued >= notable_wait * change.seconds) {
      Finding found{FindingKind::cpu_use, "waiting for a free CPU: " +
                                              seconds_text(queue->base, queue->head) + " per call"};
      found.with_sides("run_queue_seconds", queue->base, queue->head);
      findings.push_back(change.charge(found, queued));
    }
    part -= queued;
  }
  std::optional<Finding> found;
  if (part >= least_share * change.seconds) found = blocked_cause(change, part);
  if (!found && change.decided) found = hand_offs(change);
  if (found) findings.push_back(std::move(*found));
  return findings;
}

}  // namespace slowdiff
