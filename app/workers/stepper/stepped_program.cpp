#include "app/workers/stepper/stepped_program.hpp"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <filesystem>

#include "app/workers/protocol/serve.hpp"
#include "app/workers/shell_watch/watched_programs.hpp"
#include "probes/process/clock.hpp"
#include "probes/process/tree.hpp"
#include "support/find_program.hpp"

namespace slowdiff {
namespace {

// Programs write to a terminal line by line, and to a pipe only when a buffer is full.
std::pair<Descriptor, Descriptor> make_terminal() {
  termios raw{};
  cfmakeraw(&raw);
  const winsize size{.ws_row = 24, .ws_col = 200};
  int ours = -1, theirs = -1;
  if (openpty(&ours, &theirs, nullptr, &raw, &size) != 0) {
    throw Refusal{"fail", std::string("cannot open a terminal: ") + std::strerror(errno)};
  }
  for (const int end : {ours, theirs}) fcntl(end, F_SETFD, FD_CLOEXEC);
  return {Descriptor(ours), Descriptor(theirs)};
}

[[noreturn]] void become(StepCommand& command) {
  sigset_t none{};
  sigprocmask(SIG_SETMASK, &none, nullptr);
  std::vector<char*> argv = pointers_to(command.argv);
  std::vector<char*> variables = pointers_to(command.variables.entries);
  environ = variables.data();
  if (chdir(command.cwd.c_str()) == 0) execvp(argv[0], argv.data());
  write_all(STDERR_FILENO, "cannot run " + command.argv[0] + ": " + std::strerror(errno) + "\n");
  _exit(127);
}

}  // namespace

SteppedProgram::SteppedProgram(StepCommand command) {
  const auto program = find_program(command.argv[0], command.cwd, command.variables.find("PATH"));
  if (program && is_watched((std::filesystem::path(command.cwd) / *program).c_str())) {
    shell_log_.emplace(command.variables);
  }
  if (!command.pattern.empty()) {
    // For a script whose output goes through a pipeline.
    if (!command.variables.find("PYTHONUNBUFFERED")) command.variables.set("PYTHONUNBUFFERED", "1");
    for (const bool is_error : {false, true}) {
      auto [ours, theirs] = make_terminal();
      streams_.push_back(
          {std::move(ours), std::move(theirs), StepLines(command.pattern), is_error});
    }
  } else {
    Pipe pipe = make_pipe();
    command.variables.set("SLOWDIFF_STEPS", path_for_children(pipe.write));
    streams_.push_back({std::move(pipe.read), std::move(pipe.write), StepLines(".")});
  }
  sigset_t child{};
  sigaddset(&child, SIGCHLD);
  sigprocmask(SIG_BLOCK, &child, nullptr);
  child_signals_ = Descriptor(signalfd(-1, &child, SFD_CLOEXEC | SFD_NONBLOCK));
  pid_ = fork();
  if (pid_ < 0) throw Refusal{"fail", std::string("cannot fork: ") + std::strerror(errno)};
  if (pid_ > 0) return;
  if (!command.pattern.empty()) {
    dup2(streams_[0].theirs.get(), STDOUT_FILENO);
    dup2(streams_[1].theirs.get(), STDERR_FILENO);
  }
  become(command);
}

bool SteppedProgram::read_streams(int timeout_ms) {
  std::vector<pollfd> waited{{child_signals_.get(), POLLIN, 0}};
  for (const Stream& stream : streams_) waited.push_back({stream.ours.get(), POLLIN, 0});
  poll(waited.data(), waited.size(), timeout_ms);
  std::array<char, 65536> block;
  if (waited[0].revents != 0 && read(child_signals_.get(), block.data(), block.size()) < 0) {
    return false;
  }
  bool has_read = false;
  for (std::size_t i = 0; i < streams_.size(); ++i) {
    if (waited[i + 1].revents == 0) continue;
    const ssize_t count = read(streams_[i].ours.get(), block.data(), block.size());
    if (count <= 0) continue;
    const std::string_view bytes(block.data(), static_cast<std::size_t>(count));
    steps += streams_[i].lines.add(bytes);
    if (streams_[i].is_error) write_all(STDERR_FILENO, bytes);
    has_read = true;
  }
  return has_read;
}

// It is left unreaped, so that what it has used can still be read.
std::optional<siginfo_t> SteppedProgram::death() const {
  siginfo_t info{};
  waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOWAIT | WNOHANG);
  return info.si_pid != 0 ? std::optional(info) : std::nullopt;
}

std::optional<std::uint64_t> SteppedProgram::final_peak_bytes() const {
  siginfo_t info{};
  rusage usage{};
  // Only the kernel's own call gives the usage of a child that is left unreaped.
  syscall(SYS_waitid, P_PID, pid_, &info, WEXITED | WNOWAIT | WNOHANG, &usage);
  if (info.si_pid == 0) return std::nullopt;
  return static_cast<std::uint64_t>(usage.ru_maxrss) * 1024;
}

bool SteppedProgram::await_step() {
  for (const std::uint64_t before = steps; steps == before;) {
    const std::optional<siginfo_t> end = death();
    if (read_streams(end ? 0 : -1) || !end) continue;
    const int status =
        end->si_code == CLD_EXITED ? W_EXITCODE(end->si_status, 0) : W_EXITCODE(0, end->si_status);
    check_ending(status, shell_log_ ? shell_log_->take_fatal_signal() : 0, "the command");
    return false;
  }
  return true;
}

void SteppedProgram::catch_up() {
  // A program that prints without a pause is never caught up with.
  for (int reads = 0; reads < 100 && read_streams(0); ++reads) {
  }
}

std::vector<pid_t> SteppedProgram::processes() const {
  std::vector<pid_t> all = descendants_of(pid_);
  all.insert(all.begin(), pid_);
  return all;
}

void SteppedProgram::send(int signal) const {
  for (const pid_t process : processes()) kill(process, signal);
}

void SteppedProgram::await_exit(double seconds, const std::function<bool()>& is_done) {
  const double end = monotonic_seconds() + seconds;
  while (!death() && monotonic_seconds() < end && !(is_done && is_done())) read_streams(50);
}

}  // namespace slowdiff
