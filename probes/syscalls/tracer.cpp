#include "probes/syscalls/tracer.hpp"

#include <fcntl.h>
#include <linux/futex.h>
#include <linux/ptrace.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstring>
#include <random>
#include <unordered_map>

#include "probes/environment/libraries.hpp"
#include "probes/process/clock.hpp"
#include "probes/syscalls/proc_files.hpp"
#include "probes/syscalls/syscall_kinds.hpp"
#include "support/descriptor.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t most_logged_calls = 1'000'000;
// With fewer calls than this, it is not the tracing that takes the time.
constexpr std::size_t least_calls_to_give_up = 10'000;
constexpr double stacks_of_a_kind = 40;
constexpr std::uint64_t least_placed_wait_ns = 50'000;

Descriptor open_schedstat(pid_t thread) {
  return Descriptor(open(thread_file(thread, "schedstat").c_str(), O_RDONLY | O_CLOEXEC));
}

bool futex_only_wakes(std::uint64_t operation) {
  const auto command = static_cast<int>(operation) & FUTEX_CMD_MASK;
  return command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET && command != FUTEX_LOCK_PI &&
         command != FUTEX_WAIT_REQUEUE_PI;
}

bool ran_out_of_time(std::uint64_t number, std::int64_t result) {
  if (result != 0) return result == -ETIMEDOUT || result == -EAGAIN;
  const std::string name = syscall_kind(number).name;
  return name.find("poll") != std::string::npos || name.find("select") != std::string::npos;
}

// The kernel's own call, since glibc 2.28 does not know PTRACE_GET_SYSCALL_INFO.
long ptrace(long request, long thread, auto address, auto data) {
  return syscall(SYS_ptrace, request, thread, address, data);
}

// All ones where it cannot be read.
std::uint64_t word_at(pid_t thread, std::uint64_t address) {
  std::uint64_t word = UINT64_MAX;
  ptrace(PTRACE_PEEKDATA, thread, address, &word);
  return word;
}

// How many file descriptors the message at `address` hands to another process.
std::uint8_t descriptors_in(pid_t thread, std::uint64_t address) {
  const auto peek = [&](std::uint64_t place) { return word_at(thread, place); };
  if (peek(address + offsetof(msghdr, msg_controllen)) < CMSG_LEN(sizeof(int))) return 0;
  const std::uint64_t control = peek(address + offsetof(msghdr, msg_control));
  const std::array words{peek(control), peek(control + sizeof(long))};
  cmsghdr header{};
  std::memcpy(&header, words.data(), sizeof header);
  if (header.cmsg_level != SOL_SOCKET || header.cmsg_type != SCM_RIGHTS) return 0;
  return static_cast<std::uint8_t>((header.cmsg_len - CMSG_LEN(0)) / sizeof(int));
}

class Tracer {
 public:
  Tracer(pid_t worker, Scope scope, double seconds)
      : worker_(worker), scope_(scope), seconds_(seconds) {
    thread_of(worker).counted = scope_ == Scope::whole_tree;
  }

  TracedTree follow() {
    for (;;) {
      int status = 0;
      const pid_t id = waitpid(-1, &status, __WALL | __WNOTHREAD);
      if (id < 0 && errno == EINTR) continue;
      if (id < 0) return std::move(tree_);
      now_ns_ = monotonic_ns();
      if (WIFSTOPPED(status)) {
        handle_stop(id, WSTOPSIG(status), status >> 16);
      } else {
        handle_death(id, WIFSIGNALED(status));
      }
    }
  }

 private:
  enum class Phase { set_up, tracing, given_up };

  struct Thread {
    std::size_t index = 0;
    bool watched = true;  // false for what a launcher runs between regions
    bool counted = true;
    bool ran_program = false;
    bool maps_code = false;  // in the call that it is in
    Descriptor schedstat;
    std::optional<LoggedCall> call;  // the one that it is in
    SchedulerCounts at_entry;
    IoCounts io_when_given_up;
  };

  Thread& thread_of(pid_t id) {
    const auto [place, is_new] = threads_.try_emplace(id);
    Thread& thread = place->second;
    if (!is_new) return thread;
    thread.index = tree_.log.threads.size();
    tree_.log.threads.push_back({.start_ns = now_ns_});
    thread.watched = scope_ != Scope::children || id == worker_ || in_region_;
    // Until its exec, the launcher's child is still the launcher.
    thread.counted = !std::exchange(launch_is_next_, false);
    return thread;
  }

  void handle_stop(pid_t id, int signal, int event) {
    Thread& thread = thread_of(id);
    if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {
      ptrace(PTRACE_LISTEN, id, nullptr, nullptr);  // a job-control stop, which must last
      return;
    }
    long delivered = 0;
    if (signal == (SIGTRAP | 0x80)) {
      handle_syscall(id, thread);
    } else if (event != 0) {
      handle_event(id, event);
      ++threads_[id].at_entry.slices;  // this stop is no wait of the call's own
    } else if (signal == SIGURG && id == worker_ && phase_ == Phase::set_up) {
      start_tracing();
    } else {
      delivered = signal;
    }
    const bool stops_at_calls = phase_ == Phase::tracing && threads_[id].watched;
    ptrace(stops_at_calls ? PTRACE_SYSCALL : PTRACE_CONT, id, nullptr, delivered);
  }

  void handle_event(pid_t id, int event) {
    unsigned long message = 0;
    if (event == PTRACE_EVENT_STOP || ptrace(PTRACE_GETEVENTMSG, id, nullptr, &message) != 0)
      return;
    const auto other = static_cast<pid_t>(message);
    if (event == PTRACE_EVENT_EXEC) {
      // A thread that calls exec takes over the id of its process.
      if (other != id && threads_.contains(other)) {
        threads_[id] = std::move(threads_[other]);
        threads_[id].schedstat = {};
        threads_.erase(other);
      }
      threads_[id].ran_program = true;
    } else if (event == PTRACE_EVENT_EXIT) {
      handle_exit(id, threads_[id]);
    } else {
      const std::size_t child = thread_of(other).index;
      tree_.log.threads[child].parent = threads_[id].index;
    }
  }

  void handle_exit(pid_t id, const Thread& thread) {
    if (!thread.watched || !thread.counted || phase_ == Phase::set_up) return;
    if (thread.ran_program) {
      for (std::string& file : mapped_code_files(id)) tree_.code_files.insert(std::move(file));
    }
    if (phase_ != Phase::given_up) return;
    if (const auto io = read_io_counts(thread_file(id, "io"))) {
      tree_.log.untraced->reads += io->reads - thread.io_when_given_up.reads;
      tree_.log.untraced->writes += io->writes - thread.io_when_given_up.writes;
    }
  }

  void handle_death(pid_t id, bool killed) {
    const auto found = threads_.find(id);
    if (found == threads_.end()) return;
    Thread& thread = found->second;
    if (phase_ == Phase::tracing && thread.watched) {
      if (thread.call) log_call(thread);
      // A process that was killed ends its parent's wait all the same.
      if (killed) {
        thread.call = LoggedCall{.number = SYS_exit, .entry_ns = now_ns_, .counted = false};
        log_call(thread);
      }
    }
    threads_.erase(found);
  }

  void start_tracing() {
    phase_ = Phase::tracing;
    give_up_ns_ = now_ns_ + static_cast<std::uint64_t>(seconds_ * 1e9);
    for (const auto& [id, thread] : threads_) {
      if (id != worker_ && thread.watched) ptrace(PTRACE_INTERRUPT, id, nullptr, nullptr);
    }
  }

  void give_up() {
    phase_ = Phase::given_up;
    tree_.log.stop_ns = now_ns_;
    tree_.log.untraced.emplace();
    for (auto& [id, thread] : threads_) {
      thread.io_when_given_up = read_io_counts(thread_file(id, "io")).value_or(IoCounts{});
    }
  }

  void handle_syscall(pid_t id, Thread& thread) {
    ptrace_syscall_info info{};
    if (phase_ != Phase::tracing || ptrace(PTRACE_GET_SYSCALL_INFO, id, sizeof info, &info) <= 0) {
      return;
    }
    if (!thread.schedstat) thread.schedstat = open_schedstat(id);
    const SchedulerCounts counts = read_schedstat(thread.schedstat.get());
    // The time that we waited for a CPU since the last stop made us late to hear of this one.
    const std::uint64_t own_ready_ns = read_schedstat(own_schedstat_.get()).ready_ns;
    const std::uint64_t late_ns = own_ready_ns - std::exchange(own_ready_ns_, own_ready_ns);
    if (info.op == PTRACE_SYSCALL_INFO_ENTRY) {
      thread.at_entry = counts;
      enter_call(id, thread, info);
    } else if (info.op == PTRACE_SYSCALL_INFO_EXIT && thread.call) {
      leave_call(id, thread, counts, late_ns, info.exit.rval);
    }
    if (logged_ >= (now_ns_ > give_up_ns_ ? least_calls_to_give_up : most_logged_calls)) give_up();
  }

  void enter_call(pid_t id, Thread& thread, const ptrace_syscall_info& info) {
    // A 32-bit program numbers its calls differently, so they must not get our names.
    if (id == worker_) native_arch_ = info.arch;
    const std::uint64_t number = info.entry.nr + (info.arch == native_arch_ ? 0 : 32'000);
    const bool is_mark = id == worker_ && number == SYS_write &&
                         info.entry.args[0] == reply_descriptor && read_mark(info.entry.args[1]);
    if (number == SYS_execve) thread.counted = true;
    thread.maps_code =
        number == SYS_execve || (number == SYS_mmap && (info.entry.args[2] & PROT_EXEC) != 0);
    thread.call =
        LoggedCall{.number = number,
                   .entry_ns = monotonic_ns(),
                   .counted = thread.counted && in_region_ && !is_mark,
                   .only_wakes = number == SYS_futex && futex_only_wakes(info.entry.args[1])};
    if (number == SYS_sendmsg)
      thread.call->descriptors_passed = descriptors_in(id, info.entry.args[1]);
  }

  bool read_mark(std::uint64_t address) {
    const std::uint64_t word = word_at(worker_, address);
    const bool begins = std::memcmp(&word, "begi", 4) == 0;
    if (!begins && std::memcmp(&word, "end ", 4) != 0) return false;
    in_region_ = begins;
    launch_is_next_ = begins && scope_ == Scope::children;
    return true;
  }

  void leave_call(pid_t id, Thread& thread, const SchedulerCounts& counts, std::uint64_t late_ns,
                  std::int64_t result) {
    LoggedCall& call = *thread.call;
    const SchedulerCounts& before = thread.at_entry;
    if (counts.slices > before.slices) call.cpu_ns = counts.running_ns - before.running_ns;
    // Being resumed by us is one slice; a second means that it left the CPU in between.
    if (counts.slices >= before.slices + 2 || counts.slices == 0) {
      const std::uint64_t busy_ns = call.cpu_ns + (counts.ready_ns - before.ready_ns) + late_ns;
      const std::uint64_t whole_ns = now_ns_ - call.entry_ns;
      call.blocked_ns = whole_ns > busy_ns ? whole_ns - busy_ns : 1;
      call.timed_out = ran_out_of_time(call.number, result);
    }
    // A signal that only tracing makes visible has the kernel start the call again.
    constexpr int first_restart_code = -516;
    constexpr int last_restart_code = -512;
    if (result >= first_restart_code && result <= last_restart_code && call.blocked_ns == 0) {
      call.counted = false;
    }
    if (thread.maps_code) tree_.stacks.forget_mappings();
    if (call.counted && call.number != SYS_execve) copy_stack(id, call);
    log_call(thread);
  }

  // Of every wait, and of ever fewer of the other calls of a kind.
  void copy_stack(pid_t id, LoggedCall& call) {
    const double weight = std::max(1.0, ++calls_of_a_kind_[call.number] / stacks_of_a_kind);
    const bool is_drawn = std::uniform_real_distribution<>(0, weight)(random_) < 1;
    if (is_drawn || call.blocked_ns > least_placed_wait_ns) call.stack = tree_.stacks.copy(id);
    if (is_drawn && call.stack) call.stack_weight = weight;
  }

  void log_call(Thread& thread) {
    thread.call->exit_ns = now_ns_;
    tree_.log.threads[thread.index].calls.push_back(*thread.call);
    thread.call.reset();
    ++logged_;
  }

  const pid_t worker_;
  const Scope scope_;
  const double seconds_;
  const Descriptor own_schedstat_ = open_schedstat(static_cast<pid_t>(syscall(SYS_gettid)));
  Phase phase_ = Phase::set_up;
  bool in_region_ = false;
  bool launch_is_next_ = false;
  std::uint32_t native_arch_ = 0;
  std::uint64_t now_ns_ = 0, give_up_ns_ = 0, own_ready_ns_ = 0;
  std::size_t logged_ = 0;
  TracedTree tree_;
  std::unordered_map<std::uint64_t, double> calls_of_a_kind_;
  std::minstd_rand random_;
  std::unordered_map<pid_t, Thread> threads_;
};

}  // namespace

int seize_worker(pid_t worker) {
  const long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                       PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;
  return ptrace(PTRACE_SEIZE, worker, nullptr, options) == 0 ? 0 : errno;
}

TracedTree follow_tree(pid_t worker, Scope scope, double seconds) {
  return Tracer(worker, scope, seconds).follow();
}

}  // namespace slowdiff
