#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "reports/findings/causes/causes.hpp"
#include "reports/findings/causes/stack_changes.hpp"
#include "reports/stats/metric.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

// Bounds on what one event can cost, which keep a few of them from being blamed for much.
constexpr double cheapest_syscall_seconds = 0.1e-6;
constexpr double dearest_unmeasured_syscall_seconds = 50e-6;
constexpr double usual_fault_seconds = 1e-6;
constexpr double dearest_fault_seconds = 500e-6;  // clearing a huge page
constexpr std::size_t most_named = 4;

template <std::size_t size>
bool among(const std::array<const char*, size>& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

// These free the pages that faults brought in. With many pages to a call, their time follows the
// faults.
constexpr std::array paging_calls{"mmap", "munmap", "mremap", "madvise", "brk"};
constexpr std::array counted_by_kernel{"read", "pread64", "readv", "write", "pwrite64", "writev"};
// How often these run depends on timing, even in unchanged code.
constexpr std::array timing_calls{"futex",     "sched_yield",     "poll",         "ppoll",
                                  "select",    "pselect6",        "epoll_wait",   "epoll_pwait",
                                  "nanosleep", "clock_nanosleep", "rt_sigreturn", "wait4"};

// Counts of all calls cannot be set against counts of some.
bool counts_compare(const Profile& base, const Profile& head) {
  return !base.syscalls_counted.empty() && !head.syscalls_counted.empty() &&
         (base.syscalls_counted == "reads_and_writes") ==
             (head.syscalls_counted == "reads_and_writes");
}

std::string count_text(const Profile& profile, double count) {
  const bool bound = profile.syscalls_counted == "cut_short" && count > 0;
  // What a workload does once for a whole batch of calls leaves a small fraction.
  const bool is_nearly_whole = std::abs(count - std::round(count)) < 0.05 * count;
  return (bound ? "at least " : "") + format_count(is_nearly_whole ? std::round(count) : count);
}

struct CallChange {
  Moved count;
  double seconds = 0;  // its added time in the kernel, by the probe
};

// Calls that are made more often or take longer, by the time that they add.
std::vector<CallChange> dearer_calls(const Profile& base, const Profile& head, double sign) {
  std::vector<CallChange> calls;
  const Profile& slow = sign > 0 ? head : base;
  const Profile& fast = sign > 0 ? base : head;
  for (const auto& [name, count] : slow.syscalls) {
    const double more = count - figure(fast.syscalls, name);
    const double slow_seconds = figure(slow.kernel_seconds, name);
    const double longer = slow_seconds - figure(fast.kernel_seconds, name);
    const bool more_often = more > 0.03 * count;
    if (!more_often && (longer < 0.3 * slow_seconds || longer < 5e-6 * count)) continue;
    calls.push_back({{name, figure(base.syscalls, name), figure(head.syscalls, name)},
                     std::max(longer, more * cheapest_syscall_seconds)});
  }
  std::stable_sort(calls.begin(), calls.end(),
                   [](const auto& a, const auto& b) { return a.seconds > b.seconds; });
  return calls;
}

std::string describe_call(const Profile& base, const Profile& head, const Moved& count) {
  if (std::abs(count.head - count.base) > 0.03 * std::max(count.base, count.head)) {
    return fmt::format("{}: {} -> {}", count.name, count_text(base, count.base),
                       count_text(head, count.head));
  }
  return fmt::format("{} ({} times): {} -> {}", count.name, count_text(head, count.head),
                     format_seconds(figure(base.kernel_seconds, count.name)),
                     format_seconds(figure(head.kernel_seconds, count.name)));
}

Finding describe_calls(const Profile& base, const Profile& head,
                       const std::vector<CallChange>& calls) {
  std::string named;
  Value listed = Value::array();
  std::size_t shown = 0;
  double named_calls = 0;
  for (const auto& [count, seconds] : calls) {
    if (listed.items().size() == 32) break;
    listed.push(
        Value::object().set("name", count.name).set("base", count.base).set("head", count.head));
    if (shown == most_named || seconds < 0.05 * calls[0].seconds) continue;
    named += (shown++ ? ", " : "") + describe_call(base, head, count);
    named_calls += std::abs(count.head - count.base);
  }
  named += " per call";
  if (std::abs(total(head.syscalls) - total(base.syscalls)) > 1.3 * named_calls + 10) {
    named += fmt::format(" (all system calls: {} -> {})", count_text(base, total(base.syscalls)),
                         count_text(head, total(head.syscalls)));
  }
  if (head.syscalls_counted == "reads_and_writes") named += " (only reads and writes counted)";
  Value evidence = Value::object();
  const double base_passed = figure(base.totals, "descriptors_passed");
  const double head_passed = figure(head.totals, "descriptors_passed");
  if (std::abs(head_passed - base_passed) >= std::max(0.9, 0.005 * total(head.syscalls))) {
    named = fmt::format("descriptors passed by sendmsg and recvmsg: {} -> {}; {}",
                        count_text(base, base_passed), count_text(head, head_passed), named);
    evidence.set("base_descriptors_passed", base_passed)
        .set("head_descriptors_passed", head_passed);
  }
  evidence.set("syscall", calls[0].count.name).set("base", calls[0].count.base);
  evidence.set("head", calls[0].count.head).set("calls", std::move(listed));
  evidence.set("base_total", total(base.syscalls)).set("head_total", total(head.syscalls));
  return {.kind = "syscalls", .message = named, .evidence = std::move(evidence)};
}

// Where both sides made too many calls to count, the names are still known.
std::optional<Finding> uncounted_calls(const TimeChange& change, double part) {
  const Profile& slow = profile_of(change.sign > 0 ? change.head : change.base);
  const std::vector<Moved> most = grown({}, slow.syscalls, 1);
  if (slow.syscalls_counted != "cut_short" || most.empty()) return std::nullopt;
  return change.finding("syscalls",
                        fmt::format("{}: too many calls to count on both sides", most[0].name),
                        part, Value::object().set("syscall", most[0].name));
}

std::optional<Moved> added_faults(const TimeChange& change) {
  std::optional<Moved> faults = counter_of(change.base, change.head, "page_faults");
  if (!faults) return std::nullopt;
  const double more = change.growth(faults->base, faults->head);
  const double factor = change.factor(faults->base, faults->head);
  const bool clear = change.decided ? factor > 1.05 && more >= 0.5 : factor > 2 && more >= 100;
  return clear ? faults : std::nullopt;
}

bool is_steady_evidence(const TimeChange& change, const CallChange& call) {
  const Moved& count = call.count;
  const double more = change.growth(count.base, count.head);
  return !among(timing_calls, count.name) && more >= 1 &&
         change.factor(count.base, count.head) >= 2 &&
         more >= 0.1 * total(profile_of(change.base).syscalls);
}

// A new process faults its program in, so those faults follow the calls that start it.
bool starts_processes(const std::vector<CallChange>& calls, double more_faults) {
  static constexpr std::array starting{"execve", "fork", "vfork", "clone", "clone3"};
  return std::any_of(calls.begin(), calls.end(), [&](const CallChange& call) {
    const double more = std::abs(call.count.head - call.count.base);
    return among(starting, call.count.name) && more >= 2 && more_faults < 300 * more;
  });
}

// Interpreters and frameworks spend as long around a call as in it, spread over many functions.
double time_around_calls(const TimeChange& change, double in_calls, double more_calls) {
  if (more_calls <= 0) return 0;
  const double per_call = change.user * change.running_share() / more_calls;
  // Without samples the split comes from timer ticks, which take much kernel time for user time.
  if (!profile_of(change.head).sample_seconds && per_call <= 1e-6) return change.user;
  if (in_calls < 0.15 * change.seconds) return 0;
  if (per_call <= 4e-6 && profile_of(change.head).python_sample_seconds) return change.user;
  if (per_call <= 20e-6 && !has_separate_hot_function(change)) return change.user;
  // Compiled code still pays for the C library's buffers and wrappers.
  const StackChanges stacks(change, StackChanges::Language::native);
  const auto libc = stacks.libraries().find("library.libc");
  if (libc == stacks.libraries().end()) return 0;
  return std::clamp(stacks.growth(libc->second), 0.0, std::min(change.user, 0.3e-6 * more_calls));
}

std::optional<Finding> syscall_cause(const TimeChange& change, const std::vector<CallChange>& calls,
                                     double part) {
  const Profile& base = profile_of(change.base);
  const Profile& head = profile_of(change.head);
  // Past the point where tracing stopped, only reads and writes were still counted.
  const bool is_io = !calls.empty() && among(counted_by_kernel, calls[0].count.name);
  if (base.syscalls_counted == "cut_short" && head.syscalls_counted == "cut_short" && !is_io) {
    return change.decided ? uncounted_calls(change, part) : std::nullopt;
  }
  if (calls.empty()) return std::nullopt;
  double more_calls = 0;
  double measured = 0;
  for (const CallChange& call : calls) {
    more_calls += std::max(0.0, change.growth(call.count.base, call.count.head));
    measured += call.seconds;
  }
  if (base.syscalls_counted != "cut_short" && head.syscalls_counted != "cut_short") {
    part = std::min(part, 4 * measured + more_calls * dearest_unmeasured_syscall_seconds);
  }
  const double around = time_around_calls(change, part, more_calls);
  Finding found = describe_calls(base, head, calls);
  found.evidence.set("kernel_seconds", change.sign * part);
  if (around > least_share * change.seconds) found.message += ", with the code that makes them";
  return change.finding(found.kind, found.message, part + around, std::move(found.evidence));
}

}  // namespace

std::optional<Finding> describe_syscalls(const Case& base, const Case& head, double sign) {
  const Profile& before = profile_of(base);
  const Profile& after = profile_of(head);
  if (!counts_compare(before, after)) return std::nullopt;
  std::vector<CallChange> calls;
  for (const Moved& count : grown(before.syscalls, after.syscalls, sign)) {
    calls.push_back({count, std::abs(count.head - count.base)});
  }
  if (calls.empty()) return std::nullopt;
  return describe_calls(before, after, calls);
}

std::optional<Finding> describe_page_faults(const Case& base, const Case& head, double sign) {
  const std::optional<Moved> faults = counter_of(base, head, "page_faults");
  if (!faults || sign * (faults->head - faults->base) <= 0) return std::nullopt;
  Finding found{.kind = "page_faults",
                .message = fmt::format("page faults: {} -> {} per call", format_count(faults->base),
                                       format_count(faults->head))};
  found.evidence.set("base", faults->base).set("head", faults->head);
  const std::vector<Moved> where =
      grown(profile_of(base).page_faults, profile_of(head).page_faults, sign);
  if (!where.empty() &&
      std::abs(where[0].head - where[0].base) > 0.5 * std::abs(faults->head - faults->base)) {
    found.message += ", most in " + where[0].name;
    found.evidence.set("function", where[0].name);
  }
  const std::optional<Moved> major = counter_of(base, head, "major_page_faults");
  if (major && sign * (major->head - major->base) >= 1) {
    found.message += fmt::format(" ({} -> {} read from disk)", format_count(major->base),
                                 format_count(major->head));
    found.evidence.set("base_major", major->base).set("head_major", major->head);
  }
  return found;
}

std::optional<Finding> describe_memory(const Case& base, const Case& head, double sign) {
  const std::optional<Estimate> before = estimate(base, "memory");
  const std::optional<Estimate> after = estimate(head, "memory");
  if (!before || !after || sign * (after->median - before->median) <= 0) return std::nullopt;
  Finding found{.kind = "memory",
                .message = fmt::format("peak memory: {} -> {}", format_bytes(before->median),
                                       format_bytes(after->median))};
  found.evidence.set("base_bytes", before->median).set("head_bytes", after->median);
  return found;
}

std::vector<Finding> os_causes(const TimeChange& change) {
  const Profile& base = profile_of(change.base);
  const Profile& head = profile_of(change.head);
  std::vector<CallChange> calls;
  if (counts_compare(base, head)) calls = dearer_calls(base, head, change.sign);
  if (!change.decided) {
    std::erase_if(calls, [&](const CallChange& call) { return !is_steady_evidence(change, call); });
  }
  const std::optional<Moved> faults = added_faults(change);
  double more_faults = faults ? change.growth(faults->base, faults->head) : 0;
  if (starts_processes(calls, more_faults)) more_faults = 0;

  double in_calls = 0;
  double in_faults = more_faults * usual_fault_seconds;
  for (const CallChange& call : calls) {
    const bool frees_pages = among(paging_calls, call.count.name) &&
                             more_faults > 8 * std::abs(call.count.head - call.count.base);
    (frees_pages ? in_faults : in_calls) += call.seconds;
  }
  // Huge pages, and memory that a hypervisor must find, make a fault far dearer than usual.
  const bool calls_were_timed = base.syscalls_counted == "all" && head.syscalls_counted == "all";
  if (calls_were_timed && more_faults > 0 && in_calls < 0.2 * change.kernel) {
    in_faults = std::max(in_faults, change.kernel - in_calls);
  }
  const double fault_part =
      in_faults > 0 ? std::min(change.kernel * in_faults / (in_faults + in_calls),
                               more_faults * (calls_were_timed ? dearest_fault_seconds : 10e-6))
                    : 0;

  std::vector<Finding> findings;
  if (fault_part >= least_share * change.seconds) {
    Finding found = *describe_page_faults(change.base, change.head, change.sign);
    findings.push_back(
        change.finding(found.kind, found.message, fault_part, std::move(found.evidence)));
  }
  std::optional<Finding> found = syscall_cause(change, calls, change.kernel - fault_part);
  if (found && *found->share >= least_share) findings.push_back(std::move(*found));
  return findings;
}

}  // namespace slowdiff
