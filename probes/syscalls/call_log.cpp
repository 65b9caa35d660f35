#include "probes/syscalls/call_log.hpp"

#include <asm/unistd.h>

#include <algorithm>
#include <initializer_list>
#include <map>

#include "probes/syscalls/syscall_kinds.hpp"

namespace slowdiff {
namespace {

// Shorter than this, a call may only have been preempted, or the tracer been slow to hear of it.
constexpr std::uint64_t least_wait_ns = 100'000;
constexpr std::uint64_t longest_wake_ns = 1'000'000;
// As a number of samples: a traced call is measured, and has no error of sampling.
constexpr double sure = 100;
constexpr double cheapest_call_seconds = 0.1e-6;

const SyscallKind& kind_of(const LoggedCall& call) {
  thread_local std::map<std::uint64_t, SyscallKind> kinds;
  const auto [place, is_new] = kinds.try_emplace(call.number);
  if (is_new) place->second = syscall_kind(call.number);
  return place->second;
}

bool blocked(const LoggedCall& call) {
  const Waits waits = kind_of(call).waits;
  const bool usually_waits = waits != Waits::by_itself && waits != Waits::for_room;
  return !call.only_wakes && call.blocked_ns > (usually_waits ? 0 : least_wait_ns / 2);
}

bool wakes(const LoggedCall& call) {
  return kind_of(call).wakes && (call.number != __NR_futex || call.only_wakes);
}

// Follows the chain of threads that a region waited for, backwards from its end. A wait that
// another thread ended leads on to that thread; only one that nobody ended held the work up. So
// neither an idle helper nor a parent that waits for a busy child is blamed.
class CriticalPath {
 public:
  explicit CriticalPath(const CallLog& log) : log_(log) {
    for (std::size_t thread = 0; thread < log.threads.size(); ++thread) {
      for (const LoggedCall& call : log.threads[thread].calls) {
        if (wakes(call)) wakers_.push_back({thread, &call});
      }
    }
    std::ranges::sort(wakers_, {}, entry_ns);
  }

  void add_waits(const Region& region, double calls, Profile& profile) {
    std::size_t thread = 0;
    for (std::uint64_t now = region.end_ns; now > region.begin_ns;) {
      const LoggedCall* call = last_call_before(thread, now);
      if (call == nullptr) {
        if (!log_.threads[thread].parent) return;
        now = std::min(now - 1, log_.threads[thread].start_ns);
        thread = *log_.threads[thread].parent;
        continue;
      }
      if (call->exit_ns <= region.begin_ns) return;
      const bool waited = call->exit_ns <= now && blocked(*call);
      now = call->entry_ns;
      if (!waited) continue;
      if (const Waker* waker = waker_of(thread, *call)) {
        thread = waker->thread;
        now = waker->call->entry_ns;
      } else if (call->counted && !is_scheduler_pause(*call)) {
        const auto inside = std::min(call->blocked_ns, call->exit_ns - region.begin_ns);
        add_wait(*call, static_cast<double>(inside) * 1e-9, calls, profile);
      }
    }
  }

 private:
  struct Waker {
    std::size_t thread;
    const LoggedCall* call;
  };

  void add_wait(const LoggedCall& call, double seconds, double calls, Profile& profile) const {
    const std::string& name = kind_of(call).name;
    profile.waiting_seconds[name] += seconds;
    if (!call.stack || log_.stacks[*call.stack].empty()) return;
    profile.placed.push_back({Spent::wait, name, log_.stacks[*call.stack], seconds / calls, sure});
  }

  // Go's monitor ticks and wakes threads while another runs the goroutine. A goroutine that does
  // sleep leaves its thread in futex or epoll.
  bool is_scheduler_pause(const LoggedCall& call) const {
    if (!call.stack || log_.stacks[*call.stack].empty()) return false;
    const std::string& leaf = log_.stacks[*call.stack].back().place.function;
    return leaf.starts_with("runtime.usleep") || leaf.starts_with("runtime.osyield");
  }

  static std::uint64_t entry_ns(const Waker& waker) { return waker.call->entry_ns; }

  const LoggedCall* last_call_before(std::size_t thread, std::uint64_t time_ns) const {
    const std::vector<LoggedCall>& calls = log_.threads[thread].calls;
    const auto after = std::ranges::lower_bound(calls, time_ns, {}, &LoggedCall::entry_ns);
    return after == calls.begin() ? nullptr : &after[-1];
  }

  const Waker* waker_of(std::size_t thread, const LoggedCall& wait) {
    const Waits waits = kind_of(wait).waits;
    if (waits == Waits::by_itself || wait.timed_out) return nullptr;
    const bool always_woken = waits == Waits::for_thread || waits == Waits::for_process;
    const std::uint64_t slack_ns = std::max(longest_wake_ns, wait.blocked_ns / 20);
    const std::uint64_t woken_ns = wait.entry_ns + wait.blocked_ns;
    auto waker = std::ranges::lower_bound(wakers_, wait.exit_ns, {}, entry_ns);
    for (int tries = 0; waker != wakers_.begin() && tries < 1000; ++tries) {
      const LoggedCall& call = *(--waker)->call;
      const bool is_exit = call.number == __NR_exit_group || call.number == __NR_exit;
      if (waker->thread == thread || (waits == Waits::for_process && !is_exit)) continue;
      // A read that is itself still waiting has woken nobody.
      if (call.exit_ns > wait.exit_ns && kind_of(call).waits == Waits::for_data) continue;
      const bool in_time = always_woken || call.exit_ns + slack_ns >= woken_ns;
      return call.exit_ns >= wait.entry_ns && in_time ? &*waker : nullptr;
    }
    return nullptr;
  }

  const CallLog& log_;
  std::vector<Waker> wakers_;
};

// What tracing adds to the CPU time of a call: about all that the cheapest kind of call takes.
std::uint64_t tracing_cost_ns(const CallLog& log) {
  std::map<std::uint64_t, std::vector<std::uint64_t>> by_number;
  for (const ThreadLog& thread : log.threads) {
    for (const LoggedCall& call : thread.calls) {
      if (call.cpu_ns > 0) by_number[call.number].push_back(call.cpu_ns);
    }
  }
  std::uint64_t least = 20'000;
  for (auto& [number, times] : by_number) {
    if (times.size() < 3) continue;
    const auto middle = times.begin() + static_cast<std::ptrdiff_t>(times.size() / 2);
    std::nth_element(times.begin(), middle, times.end());
    least = std::min(least, *middle);
  }
  return least;
}

// The kernel counts reads and writes as one kind each; they go to the commonest of that kind.
void add_untraced(double count, std::initializer_list<std::string> names, Profile& profile) {
  if (count <= 0) return;
  const auto traced = [&](const std::string& name) {
    return profile.syscalls.contains(name) ? profile.syscalls[name] : 0;
  };
  const std::string& name = *std::ranges::max_element(names, {}, traced);
  if (traced(name) > 0) profile.kernel_seconds[name] *= 1 + count / traced(name);
  profile.syscalls[name] += count;
}

// Divides each kind of call's time among the stacks that made it.
void add_call_stacks(const CallLog& log, std::uint64_t end_ns, Profile& profile) {
  std::vector<PlacedStack> stacks;
  std::map<std::string, double> weights;
  for (const ThreadLog& thread : log.threads) {
    for (const LoggedCall& call : thread.calls) {
      if (!call.counted || call.entry_ns > end_ns || call.stack_weight == 0) continue;
      const std::string& name = kind_of(call).name;
      weights[name] += call.stack_weight;
      if (log.stacks[*call.stack].empty()) continue;
      stacks.push_back({Spent::syscall, name, log.stacks[*call.stack], call.stack_weight});
    }
  }
  for (PlacedStack& stack : merged(std::move(stacks))) {
    const auto timed = profile.kernel_seconds.find(stack.syscall);
    const double seconds = std::max(timed == profile.kernel_seconds.end() ? 0 : timed->second,
                                    profile.syscalls[stack.syscall] * cheapest_call_seconds);
    stack.amount *= seconds / weights[stack.syscall];
    profile.placed.push_back(std::move(stack));
  }
}

}  // namespace

void summarise_calls(const CallLog& log, std::vector<Region> regions, Profile& profile) {
  // A whole region says more than one that was traced in part.
  while (regions.size() > 1 && regions.back().end_ns > log.stop_ns) regions.pop_back();
  const bool cut_short = regions.back().end_ns > log.stop_ns;

  double descriptors = 0;
  const std::uint64_t cost_ns = tracing_cost_ns(log);
  for (const ThreadLog& thread : log.threads) {
    for (const LoggedCall& call : thread.calls) {
      if (!call.counted || call.entry_ns > regions.back().end_ns) continue;
      const std::string& name = kind_of(call).name;
      ++profile.syscalls[name];
      descriptors += call.descriptors_passed;
      if (call.cpu_ns > cost_ns) {
        profile.kernel_seconds[name] += static_cast<double>(call.cpu_ns - cost_ns) * 1e-9;
      }
      if (blocked(call)) ++profile.blocks[name];
    }
  }
  if (cut_short && log.untraced) {
    add_untraced(log.untraced->reads, {"read", "pread64", "readv", "preadv"}, profile);
    add_untraced(log.untraced->writes, {"write", "pwrite64", "writev", "pwritev"}, profile);
  }
  CriticalPath path(log);
  double calls = 0;
  for (const Region& region : regions) calls += static_cast<double>(region.calls);
  for (const Region& region : regions) {
    if (!cut_short) path.add_waits(region, calls, profile);
  }
  for (auto* figures :
       {&profile.syscalls, &profile.kernel_seconds, &profile.waiting_seconds, &profile.blocks}) {
    for (auto& [name, value] : *figures) value /= calls;
  }
  add_call_stacks(log, regions.back().end_ns, profile);
  if (descriptors > 0) profile.totals["descriptors_passed"] = descriptors / calls;
  profile.syscalls_counted = cut_short ? "cut_short" : "all";
}

}  // namespace slowdiff
