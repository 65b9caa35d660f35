#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "reports/findings/causes/causes.hpp"
#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

// Bounds on what one event can cost, which keep a few of them from being blamed for much.
constexpr double cheapest_syscall_seconds = 0.1e-6;
constexpr double costliest_untimed_syscall_seconds = 50e-6;
constexpr double usual_fault_seconds = 1e-6;
constexpr double costliest_fault_seconds = 500e-6;  // clearing a huge page
constexpr double costliest_untimed_fault_seconds = 10e-6;
constexpr double most_probe_stretch = 4;  // of the probe's time for a call, by colder caches

// When a call counts as changed.
constexpr double count_jitter = 0.03;  // counts are means over batches
constexpr double least_lengthening = 0.3, tracer_jitter_seconds = 5e-6;  // times are far rougher
// The faults that go with one call: at least, if it frees pages; at most, if it starts a program.
constexpr double faults_per_release = 8, faults_per_process = 300;

// What a message names: calls that add a share of what the first one does.
constexpr std::size_t most_named = 4, most_listed_calls = 32;
constexpr double least_named_share = 0.05;

bool among(const auto& names, const std::string& name) {
  return std::ranges::count(names, name) > 0;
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
  constexpr double fraction = 0.05;
  const bool is_nearly_whole = std::abs(count - std::round(count)) < fraction * count;
  return (bound ? "at least " : "") + format_count(is_nearly_whole ? std::round(count) : count);
}

struct CallChange {
  Moved count;
  double seconds = 0;  // its added time in the kernel, by the probe
};

// How many times as long the usual call took, as all do if the machine was busier for one probe.
double common_stretch(const Profile& slow, const Profile& fast) {
  constexpr std::size_t fewest_kinds = 5;
  std::vector<double> stretches;
  for (const auto& [name, count] : slow.syscalls) {
    const double before = figure(fast.kernel_seconds, name);
    if (before > 0 && std::abs(count - figure(fast.syscalls, name)) <= count_jitter * count)
      stretches.push_back(figure(slow.kernel_seconds, name) / before);
  }
  return stretches.size() < fewest_kinds ? 1 : std::max(1.0, median(stretches));
}

// Calls that are made more often or take longer, by the time that they add.
std::vector<CallChange> costlier_calls(const Profile& base, const Profile& head, double sign) {
  std::vector<CallChange> calls;
  const Profile& slow = sign > 0 ? head : base;
  const Profile& fast = sign > 0 ? base : head;
  const double stretch = common_stretch(slow, fast);
  for (const auto& [name, count] : slow.syscalls) {
    const double more = count - figure(fast.syscalls, name);
    const double slow_seconds = figure(slow.kernel_seconds, name);
    const double longer = slow_seconds - stretch * figure(fast.kernel_seconds, name);
    const bool more_often = more > count_jitter * count;
    const double least = std::max(least_lengthening * slow_seconds, tracer_jitter_seconds * count);
    if (!more_often && longer < least) continue;
    calls.push_back({{name, figure(base.syscalls, name), figure(head.syscalls, name)},
                     std::max(longer, more * cheapest_syscall_seconds)});
  }
  std::ranges::stable_sort(calls, std::greater{}, &CallChange::seconds);
  return calls;
}

std::string describe_count(const Profile& base, const Profile& head, const Moved& count) {
  return count.name + ": " + count_text(base, count.base) + " -> " + count_text(head, count.head);
}

std::string describe_call(const Profile& base, const Profile& head, const Moved& count) {
  if (count.distance() > count_jitter * std::max(count.base, count.head)) {
    return describe_count(base, head, count);
  }
  return fmt::format("{} ({} times): {}", count.name, count_text(head, count.head),
                     seconds_text(figure(base.kernel_seconds, count.name),
                                  figure(head.kernel_seconds, count.name)));
}

Finding describe_calls(const Profile& base, const Profile& head,
                       const std::vector<CallChange>& calls) {
  std::string named;
  Value listed = Value::array();
  std::size_t shown = 0;
  double named_calls = 0;
  for (const auto& [count, seconds] : calls) {
    if (listed.items().size() == most_listed_calls) break;
    listed.push(
        Value::object().set("name", count.name).set("base", count.base).set("head", count.head));
    if (shown == most_named || seconds < least_named_share * calls[0].seconds) continue;
    const std::string call = describe_call(base, head, count);
    if (shown > 0 && named.size() + call.size() > longest_cause / 2) continue;
    named += (shown++ ? ", " : "") + call;
    named_calls += count.distance();
  }
  named += " per call";
  // The total is told only if it is news: well above what the named calls add.
  constexpr double news_factor = 1.3, news_calls = 10;
  const Moved all{"all system calls", total(base.syscalls), total(head.syscalls)};
  if (all.distance() > news_factor * named_calls + news_calls) {
    named += " (" + describe_count(base, head, all) + ")";
  }
  if (head.syscalls_counted == "reads_and_writes") named += " (only reads and writes counted)";
  Finding found{FindingKind::syscalls};
  const Moved passed{"descriptors passed by sendmsg and recvmsg",
                     figure(base.totals, "descriptors_passed"),
                     figure(head.totals, "descriptors_passed")};
  constexpr double least_passed_share = 0.005;  // of all calls: passing one takes dozens of them
  if (passed.distance() >= std::max(nearly_one, least_passed_share * all.head)) {
    named = describe_count(base, head, passed) + "; " + named;
    found.with_sides("descriptors_passed", passed.base, passed.head);
  }
  found.message = named;
  found.with("syscall", calls[0].count.name).with("base", calls[0].count.base);
  found.with("head", calls[0].count.head).with("calls", std::move(listed));
  return found.with_sides("total", all.base, all.head);
}

// Where both sides made too many calls to count, the names are still known.
std::optional<Finding> uncounted_calls(const TimeChange& change, double part) {
  const Profile& slow = profile_of(change.slow());
  const std::vector<Moved> most = grown({}, slow.syscalls, 1);
  if (slow.syscalls_counted != "cut_short" || most.empty()) return std::nullopt;
  Finding found{FindingKind::syscalls, most[0].name + ": too many calls to count on both sides"};
  return change.charge(found.with("syscall", most[0].name), part);
}

std::optional<Moved> added_faults(const TimeChange& change) {
  std::optional<Moved> faults = counter_of(change.base, change.head, "page_faults");
  if (!faults) return std::nullopt;
  const double more = change.growth(faults->base, faults->head);
  const double factor = change.factor(faults->base, faults->head);
  constexpr double least_more = 0.5, surely_more = 100;  // an allocator's whims move dozens
  const bool clear = change.decided ? factor > least_factor && more >= least_more
                                    : factor > sure_factor && more >= surely_more;
  return clear ? faults : std::nullopt;
}

bool is_steady_evidence(const TimeChange& change, const CallChange& call) {
  const Moved& count = call.count;
  const double more = change.growth(count.base, count.head);
  return !among(timing_calls, count.name) && more >= 1 &&
         change.factor(count.base, count.head) >= sure_factor &&
         more >= least_share * total(profile_of(change.base).syscalls);
}

// A new process faults its program in, so those faults follow the calls that start it.
bool starts_processes(const std::vector<CallChange>& calls, double more_faults) {
  static constexpr std::array starting{"execve", "fork", "vfork", "clone", "clone3"};
  return std::ranges::any_of(calls, [&](const CallChange& call) {
    const double more = call.count.distance();
    return among(starting, call.count.name) && more >= 2 && more_faults < faults_per_process * more;
  });
}

// Interpreters and frameworks spend as long around a call as in it, spread over many functions.
double time_around_calls(const ProbedChange& change, double in_calls, double more_calls) {
  // The most user time that one call brings with it, by what makes it.
  constexpr double by_libc = 0.3e-6, by_ticks = 1e-6, by_python = 4e-6, by_framework = 20e-6;
  constexpr double least_kernel_share = 0.15;  // below that, the calls are a side effect
  if (more_calls <= 0) return 0;
  const double per_call = change.user * change.running_share() / more_calls;
  // Without samples the split comes from timer ticks, which take much kernel time for user time.
  if (!profile_of(change.head).sample_seconds && per_call <= by_ticks) return change.user;
  if (in_calls < least_kernel_share * change.seconds) return 0;
  if (per_call <= by_python && profile_of(change.head).python_sample_seconds) return change.user;
  if (per_call <= by_framework && !has_separate_hot_function(change)) return change.user;
  // Compiled code still pays for the C library's buffers and wrappers.
  if (!change.native.libraries().contains("library.libc")) return 0;
  const double in_libc = change.native.growth(change.native.libraries().at("library.libc"));
  return std::clamp(in_libc, 0.0, std::min(change.user, by_libc * more_calls));
}

std::optional<Finding> syscall_cause(const ProbedChange& change,
                                     const std::vector<CallChange>& calls, double part) {
  const Profile &base = profile_of(change.base), &head = profile_of(change.head);
  // Past the point where tracing stopped, only reads and writes were still counted.
  const bool is_io = !calls.empty() && among(counted_by_kernel, calls[0].count.name);
  if (change.both_counted("cut_short") && !is_io) {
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
    part = std::min(part,
                    most_probe_stretch * measured + more_calls * costliest_untimed_syscall_seconds);
  }
  const double around = time_around_calls(change, part, more_calls);
  Finding found = describe_calls(base, head, calls);
  found.with("kernel_seconds", change.sign * part);
  add_source(found, change.nearest.of_calls(calls[0].count.name));
  if (around > least_share * change.seconds && !found.source)
    found.message += ", with the code that makes them";
  return change.charge(found, part + around);
}

}  // namespace

std::optional<Finding> describe_syscalls(const Case& base, const Case& head, double sign) {
  const Profile& before = profile_of(base);
  const Profile& after = profile_of(head);
  if (!counts_compare(before, after)) return std::nullopt;
  std::vector<CallChange> calls;
  for (const Moved& count : grown(before.syscalls, after.syscalls, sign)) {
    calls.push_back({count, count.distance()});
  }
  if (calls.empty()) return std::nullopt;
  Finding found = describe_calls(before, after, calls);
  add_source(found, NearestCode(base, head, sign).of_calls(calls[0].count.name));
  return found;
}

std::string faulting_function(const Case& base, const Case& head, double sign) {
  const std::optional<Moved> faults = counter_of(base, head, "page_faults");
  const auto where = grown(profile_of(base).page_faults, profile_of(head).page_faults, sign);
  if (!faults || sign * (faults->head - faults->base) <= 0 || where.empty()) return "";
  return where[0].distance() > majority * faults->distance() ? where[0].name : "";
}

std::optional<Finding> describe_page_faults(const Case& base, const Case& head, double sign) {
  const std::optional<Moved> faults = counter_of(base, head, "page_faults");
  if (!faults || sign * (faults->head - faults->base) <= 0) return std::nullopt;
  Finding found{FindingKind::page_faults,
                "page faults: " + counts_text(faults->base, faults->head) + " per call"};
  found.with("base", faults->base).with("head", faults->head);
  const std::optional<Place> source = NearestCode(base, head, sign).of_page_faults();
  if (const std::string function = faulting_function(base, head, sign); !function.empty()) {
    found.with("function", function);
    if (!source || lies_in(source, function))
      found.message += ", most in " + placed_name(function, source);
  }
  if (!lies_in(source, faulting_function(base, head, sign))) add_source(found, source);
  found.source = source;
  const std::optional<Moved> major = counter_of(base, head, "major_page_faults");
  if (!major || sign * (major->head - major->base) < 1) return found;
  found.message += fmt::format(" ({} read from disk)", counts_text(major->base, major->head));
  return found.with_sides("major", major->base, major->head);
}

std::optional<Finding> describe_memory(const Case& base, const Case& head, double sign) {
  const std::optional<Estimate> before = estimate(base, "memory"), after = estimate(head, "memory");
  if (!before || !after || sign * (after->median - before->median) <= 0) return std::nullopt;
  Finding found{FindingKind::memory,
                fmt::format("peak memory: {} -> {}", format_bytes(before->median),
                            format_bytes(after->median))};
  found.source = NearestCode(base, head, sign).of_page_faults();
  return found.with_sides("bytes", before->median, after->median);
}

std::optional<Finding> memory_cause(const TimeChange& change) {
  constexpr double least_bytes = 8 << 20;  // loading one more library takes less
  const auto slow = estimate(change.slow(), "memory"), fast = estimate(change.fast(), "memory");
  if (!slow || !fast || slow->median < clear_factor * fast->median) return std::nullopt;
  if (slow->median - fast->median < least_bytes) return std::nullopt;
  std::optional<Finding> found = describe_memory(change.base, change.head, change.sign);
  if (found) add_source(*found, found->source);
  return found;
}

std::vector<Finding> os_causes(const ProbedChange& change) {
  const Profile &base = profile_of(change.base), &head = profile_of(change.head);
  std::vector<CallChange> calls;
  if (counts_compare(base, head)) calls = costlier_calls(base, head, change.sign);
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
                             more_faults > faults_per_release * call.count.distance();
    (frees_pages ? in_faults : in_calls) += call.seconds;
  }
  // Huge pages, and memory that a hypervisor must find, make a fault far costlier than usual.
  const bool timed = change.both_counted("all");
  constexpr double minor_share = 0.2;  // of kernel time, which leaves faults as its only cause
  if (timed && more_faults > 0 && in_calls < minor_share * change.kernel) {
    in_faults = std::max(in_faults, change.kernel - in_calls);
  }
  const double costliest = timed ? costliest_fault_seconds : costliest_untimed_fault_seconds;
  const double by_weight = in_faults > 0 ? change.kernel * in_faults / (in_faults + in_calls) : 0;
  const double fault_part = std::min(by_weight, more_faults * costliest);

  std::vector<Finding> findings;
  if (fault_part >= least_share * change.seconds) {
    const Finding found = *describe_page_faults(change.base, change.head, change.sign);
    findings.push_back(change.charge(found, fault_part));
  }
  std::optional<Finding> found = syscall_cause(change, calls, change.kernel - fault_part);
  if (found && *found->share >= least_share) findings.push_back(std::move(*found));
  return findings;
}

}  // namespace slowdiff
