#include "probes/process/program_trap.hpp"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdint>

#include "probes/process/interrupt.hpp"

namespace slowdiff {
namespace {

ProcessSpec held(ProcessSpec command) {
  command.held = true;
  return command;
}

// Puts exit_group(0) in the place of a stopped process's next instructions, in its own copy of
// them. Where that cannot be done, the program just runs.
void make_exit([[maybe_unused]] pid_t pid) {
#if defined(__x86_64__) || defined(__aarch64__)
  user_regs_struct registers{};
  iovec place{&registers, sizeof registers};
  if (ptrace(PTRACE_GETREGSET, pid, long{NT_PRSTATUS}, &place) != 0) return;
  if (place.iov_len != sizeof registers) return;  // a 32-bit program
#ifdef __x86_64__
  // mov eax, 231; xor edi, edi; syscall
  constexpr std::array<std::uint64_t, 2> code{0x0fff31000000e7b8, 0x05};
  std::uint64_t address = registers.rip;
#else
  // mov x0, 0; mov x8, 94; svc 0
  constexpr std::array<std::uint64_t, 2> code{0xd2800bc8d2800000, 0xd4000001};
  std::uint64_t address = registers.pc;
#endif
  for (const std::uint64_t word : code) {
    ptrace(PTRACE_POKETEXT, pid, address, word);
    address += sizeof word;
  }
#endif
}

}  // namespace

ProgramTrap::ProgramTrap(ProcessSpec command, ProgramFilter chooses)
    : child_(held(std::move(command))), chooses_(std::move(chooses)) {
  tracer_ = std::thread([this] { follow(); });
  // The tracer's first byte says that it is attached, or cannot be.
  char attached = 0;
  if (TEMP_FAILURE_RETRY(read(arrivals_.read.get(), &attached, 1)) == 1 && attached == 'y') {
    child_.release();
  } else {
    kill(child_.pid(), SIGKILL);
  }
}

ProgramTrap::~ProgramTrap() {
  child_.kill_tree();
  tracer_.join();
}

std::optional<StartedProgram> ProgramTrap::next(double timeout_seconds) {
  if (given_ != 0) kill(std::exchange(given_, 0), SIGCONT);
  const int arrivals = arrivals_.read.get();
  char byte = 0;
  if (wait_readable({arrivals, child_.exit_descriptor()}, timeout_seconds) != 0 ||
      read(arrivals, &byte, 1) != 1) {
    return std::nullopt;
  }
  const std::lock_guard lock(mutex_);
  Held first = std::move(waiting_.front());
  waiting_.pop_front();
  given_ = first.pid;
  return std::move(first.program);
}

void ProgramTrap::skip() {
  if (given_ == 0 || ptrace(PTRACE_SEIZE, given_, 0L, 0L) != 0) return;
  ptrace(PTRACE_INTERRUPT, given_, 0L, 0L);
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(given_, &status, __WALL)) < 0 || !WIFSTOPPED(status)) {
    given_ = 0;
    return;
  }
  make_exit(given_);
  ptrace(PTRACE_DETACH, given_, 0L, 0L);
}

bool ProgramTrap::holds_more() const {
  const std::lock_guard lock(mutex_);
  return !waiting_.empty();
}

void ProgramTrap::follow() {
  constexpr long options = PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                           PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL;
  const bool attached = ptrace(PTRACE_SEIZE, child_.pid(), 0L, options) == 0;
  write_all(arrivals_.write.get(), attached ? "y" : "n");
  for (;;) {
    int status = 0;
    const pid_t pid = TEMP_FAILURE_RETRY(waitpid(-1, &status, __WALL | __WNOTHREAD));
    if (pid < 0) return;
    if (!WIFSTOPPED(status)) continue;
    const int event = status >> 16;
    if (event == PTRACE_EVENT_EXEC && hold_if_chosen(pid)) continue;
    const long signal = WSTOPSIG(status);
    const bool stays_stopped = event == PTRACE_EVENT_STOP && signal != SIGTRAP;
    ptrace(stays_stopped ? PTRACE_LISTEN : PTRACE_CONT, pid, 0L, event == 0 ? signal : 0L);
  }
}

// A signal holds it and not the tracer, so that any thread can let it go.
bool ProgramTrap::hold_if_chosen(pid_t pid) {
  auto program = program_of(pid);
  if (!program || !chooses_(*program)) return false;
  kill(pid, SIGSTOP);
  ptrace(PTRACE_DETACH, pid, 0L, 0L);
  const std::lock_guard lock(mutex_);
  waiting_.push_back({pid, std::move(*program)});
  write_all(arrivals_.write.get(), ".");
  return true;
}

}  // namespace slowdiff
