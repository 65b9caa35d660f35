#include "probes/process/child.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

#include "probes/process/interrupt.hpp"
#include "probes/process/keeper.hpp"
#include "probes/process/standard_input.hpp"
#include "support/descriptor.hpp"
#include "support/secrets.hpp"

namespace slowdiff {
namespace {

[[noreturn]] void throw_cannot_start() {
  throw std::system_error(errno, std::generic_category(), "cannot start a process");
}

std::optional<int> receive_number(int link) {
  int number = 0;
  if (TEMP_FAILURE_RETRY(recv(link, &number, sizeof number, MSG_WAITALL)) != sizeof number) {
    return std::nullopt;
  }
  return number;
}

// By number. glibc has them only from 2.32, and the wheel runs on 2.28.
constexpr std::array signal_names{
    "",     "HUP",  "INT",  "QUIT", "ILL",    "TRAP",   "ABRT",  "BUS",  "FPE",  "KILL", "USR1",
    "SEGV", "USR2", "PIPE", "ALRM", "TERM",   "STKFLT", "CHLD",  "CONT", "STOP", "TSTP", "TTIN",
    "TTOU", "URG",  "XCPU", "XFSZ", "VTALRM", "PROF",   "WINCH", "POLL", "PWR",  "SYS"};

}  // namespace

std::string ExitStatus::describe() const {
  if (signal == 0) return fmt::format("exited with status {}", code);
  if (signal >= std::ssize(signal_names)) return fmt::format("was killed by signal {}", signal);
  if (signal == SIGKILL) return "was killed by SIGKILL (out of memory?)";
  return fmt::format("was killed by SIG{} ({})", signal_names[signal], strsignal(signal));
}

struct Child::State {
  pid_t keeper = -1;
  pid_t pid = -1;
  Descriptor link;
  Pipe gate;
  OutputRing* output = nullptr;
  std::optional<ExitStatus> status;

  void end_keeper() {
    if (keeper < 0) return;
    shutdown(link.get(), SHUT_WR);
    TEMP_FAILURE_RETRY(waitpid(keeper, nullptr, 0));
    keeper = -1;
  }

  ~State() {
    end_keeper();
    if (output != nullptr) munmap(output, sizeof *output);
  }
};

Child::Child(ProcessSpec spec) : state_(std::make_unique<State>()) {
  const Descriptor input = spec.is_workload ? open_standard_input() : Descriptor();
  if (input) spec.descriptors.emplace(STDIN_FILENO, input.get());

  void* shared =
      mmap(nullptr, sizeof(OutputRing), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw_cannot_start();
  state_->output = new (shared) OutputRing;

  auto [our_end, keepers_end] = make_socket_pair();
  state_->link = std::move(our_end);
  if (spec.held) state_->gate = make_pipe();

  state_->keeper = fork();
  if (state_->keeper < 0) throw_cannot_start();
  if (state_->keeper == 0) {
    state_->link.close();
    keep_child(spec, keepers_end.get(), state_->gate.read.get(), *state_->output);
  }
  keepers_end.close();
  const auto pid = receive_number(state_->link.get());
  errno = EAGAIN;
  if (!pid) throw_cannot_start();
  state_->pid = *pid;
}

Child::~Child() = default;

pid_t Child::pid() const {
  return state_->pid;
}

pid_t Child::keeper_pid() const {
  return state_->keeper;
}

void Child::release() {
  if (state_->gate.write) write_all(state_->gate.write.get(), "g");
  state_->gate = {};
}

std::optional<ExitStatus> Child::wait(double timeout_seconds) {
  const int link = state_->link.get();
  if (!state_->status && wait_readable({link}, timeout_seconds) == 0) {
    // A keeper that says nothing has killed the child, or took it along when it was killed.
    const int status = receive_number(link).value_or(SIGKILL);
    state_->status = WIFSIGNALED(status) ? ExitStatus{.signal = WTERMSIG(status)}
                                         : ExitStatus{.code = WEXITSTATUS(status)};
  }
  return state_->status;
}

int Child::exit_descriptor() const {
  return state_->link.get();
}

void Child::kill_tree() {
  state_->end_keeper();
}

std::string Child::output_tail() const {
  const OutputRing& ring = *state_->output;
  const std::uint64_t end = ring.written;
  std::string tail;
  for (auto i = end - std::min<std::uint64_t>(end, ring.bytes.size()); i < end; ++i) {
    tail += ring.bytes[i % ring.bytes.size()];
  }
  tail.erase(tail.find_last_not_of(" \r\n") + 1);
  constexpr std::size_t shown_bytes = 4096;
  return masked_tail(tail, shown_bytes);
}

}  // namespace slowdiff
