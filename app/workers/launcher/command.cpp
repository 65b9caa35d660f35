#include "app/workers/launcher/command.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "app/workers/protocol/compute_reference.hpp"
#include "app/workers/shell_watch/watched_programs.hpp"
#include "probes/process/clock.hpp"
#include "support/descriptor.hpp"
#include "support/find_program.hpp"

namespace slowdiff {
namespace {

std::string required_program(const std::string& name, const std::string& cwd,
                             const Variables& environment) {
  if (const auto file = find_program(name, cwd, environment.find("PATH"))) return *file;
  const bool is_beside = access((cwd + "/" + name).c_str(), X_OK) == 0;
  throw Refusal{"fail", "cannot run " + name + ": it is not in PATH" +
                            (is_beside ? "; did you mean ./" + name + "?" : "")};
}

off_t input_start() {
  static const off_t start = lseek(STDIN_FILENO, 0, SEEK_CUR);
  return start;
}

// Shared with the child, which runs in our memory until its exec.
struct Start {
  const char* program;
  char* const* argv;
  char* const* script_argv;
  char* const* environment;
  bool is_probed;
  std::optional<int> cpu;
  int output;  // -1 to keep ours
  double reference_seconds = 0;
  std::uint64_t wall_ns = 0;
  double cpu_seconds = 0;
  double run_queue_seconds = 0;
  int error = 0;
};

int start_child(void* shared) {
  Start& start = *static_cast<Start*>(shared);
  if (start.cpu) move_to(*start.cpu);
  if (start.output >= 0) dup2(start.output, STDOUT_FILENO);
  // A probe would count all this as the command's doing.
  if (!start.is_probed) {
    start.reference_seconds = time_compute_reference();
    const int schedstat = open("/proc/self/schedstat", O_RDONLY);
    start.run_queue_seconds = read_schedstat(schedstat).ready_seconds();
    close(schedstat);
    start.cpu_seconds = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
  }
  start.wall_ns = monotonic_ns();
  execve(start.program, start.argv, start.environment);
  if (errno == ENOEXEC) execve("/bin/sh", start.script_argv, start.environment);
  start.error = errno;
  _exit(127);
}

// What the command leaves running may hold the pipe open, so its exit is the end too.
void read_until_exit(int pipe, pid_t pid, OutputDigest& digest) {
  constexpr int poll_ms = 20;
  std::array<char, 65536> block;
  for (bool has_exited = false; !has_exited;) {
    siginfo_t death{};
    waitid(P_PID, static_cast<id_t>(pid), &death, WEXITED | WNOWAIT | WNOHANG);
    has_exited = death.si_pid != 0;
    pollfd readable{pipe, POLLIN, 0};
    if (poll(&readable, 1, has_exited ? 0 : poll_ms) != 1) continue;
    int waiting = 0;
    ioctl(pipe, FIONREAD, &waiting);
    do {
      const ssize_t count = read(pipe, block.data(), block.size());
      if (count <= 0) return;
      digest.add({block.data(), static_cast<std::size_t>(count)});
      waiting -= static_cast<int>(count);
    } while (waiting > 0);
  }
}

}  // namespace

LaunchedCommand::LaunchedCommand(std::vector<std::string> argv, std::string cwd,
                                 const Variables& variables)
    : argv_(std::move(argv)),
      environment_(variables),
      watched_environment_(variables),
      cwd_(std::move(cwd)),
      program_(required_program(argv_.at(0), cwd_, variables)) {
  if (is_watched((program_.starts_with('/') ? program_ : cwd_ + "/" + program_).c_str())) {
    shell_log_.emplace(watched_environment_);
  }

  argv_pointers_ = pointers_to(argv_);
  watched_pointers_ = pointers_to(watched_environment_.entries);
  environment_pointers_ = pointers_to(environment_.entries);
  script_pointers_ = argv_pointers_;
  script_pointers_[0] = program_.data();
  script_pointers_.insert(script_pointers_.begin(), const_cast<char*>("sh"));
}

CommandRun LaunchedCommand::run(bool is_probed, const std::function<void()>& meanwhile) {
  return launch(is_probed, -1, [&](pid_t) {
    if (meanwhile) meanwhile();
  });
}

CommandRun LaunchedCommand::run_into(OutputDigest& digest) {
  Pipe pipe = make_pipe();
  return launch(false, pipe.write.get(), [&](pid_t pid) {
    pipe.write.close();
    read_until_exit(pipe.read.get(), pid, digest);
  });
}

std::array<CommandRun, 2> LaunchedCommand::run_in_turns_with(LaunchedCommand& other) {
  cpu_set_t allowed, one;
  sched_getaffinity(0, sizeof allowed, &allowed);
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
  std::array<CommandRun, 2> runs;
  runs[0] = run(true, [&] {
    // Each reads the input from a position of its own.
    if (input_start() >= 0) {
      dup2(Descriptor(open("/proc/self/fd/0", O_RDONLY | O_CLOEXEC)).get(), STDIN_FILENO);
    }
    runs[1] = other.run(true);
  });
  sched_setaffinity(0, sizeof allowed, &allowed);
  return runs;
}

CommandRun LaunchedCommand::launch(bool is_probed, int output,
                                   const std::function<void(pid_t)>& meanwhile) {
  alignas(16) std::array<char, 32768> child_stack;
  static const Descriptor own_schedstat(open("/proc/self/schedstat", O_RDONLY | O_CLOEXEC));
  if (chdir(cwd_.c_str()) != 0) {
    throw Refusal{"fail", "cannot enter " + cwd_ + ": " + std::strerror(errno)};
  }
  lseek(STDIN_FILENO, input_start(), SEEK_SET);
  Start start{program_.c_str(),
              argv_pointers_.data(),
              script_pointers_.data(),
              (is_probed ? environment_pointers_ : watched_pointers_).data(),
              is_probed,
              first_cpu,
              output};
  const double own_wait = read_schedstat(own_schedstat.get()).ready_seconds();

  // Like vfork, but we are not woken at the exec, and the child starts the clock itself, so that
  // making the process is no part of its time. Until it exits we touch nothing that it uses.
  const pid_t pid = clone(start_child, child_stack.end(), CLONE_VM | SIGCHLD, &start);
  if (pid < 0) throw Refusal{"fail", std::string("cannot fork: ") + std::strerror(errno)};
  meanwhile(pid);
  siginfo_t death{};
  waitid(P_PID, static_cast<id_t>(pid), &death, WEXITED | WNOWAIT);
  const std::uint64_t end_ns = monotonic_ns();

  const double wake_wait = read_schedstat(own_schedstat.get()).ready_seconds() - own_wait;
  const std::string schedstat_path = "/proc/" + std::to_string(pid) + "/schedstat";
  const auto zombie = read_schedstat(Descriptor(open(schedstat_path.c_str(), O_RDONLY)).get());
  CommandRun result;
  rusage usage{};
  wait4(pid, &result.wait_status, 0, &usage);
  if (start.error != 0) {
    throw Refusal{"fail", "cannot run " + argv_[0] + ": " + std::strerror(start.error)};
  }

  if (shell_log_) result.signal_of_part = shell_log_->take_fatal_signal();

  Sample& sample = result.sample = sample_of(usage);
  sample.reference = start.reference_seconds;
  sample.wall = static_cast<double>(end_ns - start.wall_ns) * 1e-9;
  sample.cpu = std::max(0.0, sample.user + sample.system - start.cpu_seconds);
  sample.own_cpu = std::max(0.0, static_cast<double>(zombie.running_ns) * 1e-9 - start.cpu_seconds);
  sample.run_queue = zombie.ready_seconds() - start.run_queue_seconds + wake_wait;
  result.peak_memory_bytes = static_cast<std::uint64_t>(usage.ru_maxrss) * 1024;
  return result;
}

}  // namespace slowdiff
