#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reports/findings/causes/causes.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

constexpr double cheapest_hand_off_seconds = 5e-6;

// The calls whose waits grew enough to account for a good part of `part`.
std::vector<Moved> longer_waits(const TimeChange& change, double part) {
  std::vector<Moved> waits = grown(profile_of(change.base).waiting_seconds,
                                   profile_of(change.head).waiting_seconds, change.sign);
  if (waits.empty() || !change.base.profile || !change.head.profile) return {};
  const double most = change.growth(waits[0].base, waits[0].head);
  if (most < 0.15 * part) return {};
  std::erase_if(
      waits, [&](const Moved& wait) { return change.growth(wait.base, wait.head) < 0.25 * most; });
  waits.resize(std::min<std::size_t>(waits.size(), 3));
  return waits;
}

Finding named_waits(const TimeChange& change, const std::vector<Moved>& waits, double part) {
  const Figures& base = profile_of(change.base).syscalls;
  const Figures& head = profile_of(change.head).syscalls;
  std::string text = "waiting in ";
  Value names = Value::array();
  for (const Moved& wait : waits) {
    text += (names.items().empty() ? "" : ", ") + wait.name;
    names.push(wait.name);
    const double before = figure(base, wait.name);
    const double after = figure(head, wait.name);
    if (change.factor(before, after) > 1.1) {
      text += fmt::format(" ({} -> {} times per call)", format_count(before), format_count(after));
    }
  }
  Value evidence = Value::object();
  evidence.set("syscall", waits[0].name).set("syscalls", std::move(names));
  evidence.set("base_seconds", waits[0].base).set("head_seconds", waits[0].head);
  return change.finding("waiting", text, part, std::move(evidence));
}

// Work that ran side by side and now takes turns adds wall time, though no CPU time.
std::optional<Finding> lost_parallelism(const TimeChange& change, double part) {
  const double before = *change.base_use.cpu / change.base_use.wall;
  const double after = *change.head_use.cpu / change.head_use.wall;
  if (!change.lost_parallelism()) return std::nullopt;
  Finding found = describe_blocking(change.base, change.head, change.sign).value_or(Finding{});
  found.evidence.set("base_busy_cpus", before).set("head_busy_cpus", after);
  const std::string text = fmt::format("{} runs in parallel: {:.1f} -> {:.1f} CPUs busy{}{}",
                                       change.sign > 0 ? "less" : "more", before, after,
                                       found.message.empty() ? "" : "; ", found.message);
  return change.finding("waiting", text, part, std::move(found.evidence));
}

std::optional<Finding> blocked_cause(const TimeChange& change, double part) {
  const std::vector<Moved> waits = longer_waits(change, part);
  if (!change.decided) {
    // A busy machine lengthens any wait, but it makes no program wait where it did not.
    const Figures& fast = profile_of(change.sign > 0 ? change.base : change.head).syscalls;
    const bool is_new = !waits.empty() && !fast.empty() && !fast.contains(waits[0].name) &&
                        waits[0].name != "futex";
    return is_new ? std::optional(named_waits(change, waits, part)) : std::nullopt;
  }
  if (!waits.empty()) return named_waits(change, waits, part);
  if (std::optional<Finding> found = lost_parallelism(change, part)) return found;
  if (std::optional<Finding> found = describe_blocking(change.base, change.head, change.sign)) {
    return change.finding("waiting", found->message, part, std::move(found->evidence));
  }
  // A probe that saw no longer wait speaks against one.
  const bool probed = profile_of(change.base).syscalls_counted == "all" &&
                      profile_of(change.head).syscalls_counted == "all";
  if (probed || part < 0.5 * change.seconds) return std::nullopt;
  const auto off_cpu = [](const TimeUse& use) { return std::max(0.0, use.wall - *use.cpu); };
  const double before = off_cpu(change.base_use);
  const double after = off_cpu(change.head_use);
  return change.finding("waiting",
                        fmt::format("time off the CPU: {} -> {} per call", format_seconds(before),
                                    format_seconds(after)),
                        part,
                        Value::object().set("base_seconds", before).set("head_seconds", after));
}

// Hand-offs between threads that keep the CPUs busy leave no idle time to measure them by.
std::optional<Finding> hand_offs(const TimeChange& change) {
  const double more =
      change.growth(total(profile_of(change.base).blocks), total(profile_of(change.head).blocks));
  if (more * cheapest_hand_off_seconds < 0.02 * change.seconds) return std::nullopt;
  return describe_blocking(change.base, change.head, change.sign);
}

}  // namespace

std::optional<Finding> describe_blocking(const Case& base, const Case& head, double sign) {
  const auto doubled = [&](const Moved& count) {
    const double more = sign * (count.head - count.base);
    return more >= 0.9 && more >= std::min(count.base, count.head);
  };
  Finding found{.kind = "waiting"};
  Value names = Value::array();
  if (base.profile && head.profile) {
    for (const Moved& call : grown(base.profile->blocks, head.profile->blocks, sign)) {
      if (!doubled(call) || names.items().size() == 3) break;
      found.message += fmt::format("{}{}: {} -> {}", found.message.empty() ? "waits in " : ", ",
                                   call.name, format_count(call.base), format_count(call.head));
      names.push(call.name);
    }
  }
  if (!found.message.empty()) {
    found.message += " per call";
    found.evidence.set("syscall", names.items()[0]).set("syscalls", names);
    return found;
  }
  const std::optional<Moved> switches = counter_of(base, head, "voluntary_context_switches");
  if (!switches || !doubled(*switches)) return std::nullopt;
  found.message = fmt::format("waits: {} -> {} per call", format_count(switches->base),
                              format_count(switches->head));
  found.evidence.set("base_waits", switches->base).set("head_waits", switches->head);
  return found;
}

std::vector<Finding> waiting_causes(const TimeChange& change) {
  std::vector<Finding> findings;
  double part = change.waiting;
  const std::optional<Moved> queue = counter_of(change.base, change.head, "run_queue_seconds");
  // The counter is a mean, which a few disturbed samples raise: a wait with a name comes first.
  if (queue && longer_waits(change, 4 * part).empty()) {
    const double queued = std::clamp(change.growth(queue->base, queue->head), 0.0, part);
    if (change.decided && queued >= 0.25 * change.seconds) {
      findings.push_back(
          change.finding("waiting",
                         fmt::format("waiting for a free CPU: {} -> {} per call",
                                     format_seconds(queue->base), format_seconds(queue->head)),
                         queued,
                         Value::object()
                             .set("base_run_queue_seconds", queue->base)
                             .set("head_run_queue_seconds", queue->head)));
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
