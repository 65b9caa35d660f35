#include "probes/process/interrupt.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <csignal>
#include <vector>

#include "probes/process/clock.hpp"

namespace slowdiff {
namespace {

// Global because a signal handler can reach nothing else.
std::atomic<int> noted_signal = 0;
std::atomic<bool> is_urgent = false;
int wake_descriptor = -1;
thread_local int uninterrupted_depth = 0;

void note_signal(int signal) {
  // Repeated Ctrl-C means "now": we wait for nothing more, and have a moment to save the result.
  // Keepers still end every child, and sweepers remove every folder.
  constexpr unsigned saving_seconds = 3;
  if (noted_signal.exchange(signal) == SIGINT && signal == SIGINT) {
    static std::atomic<int> repeats = 0;
    // `timeout` and shells deliver one signal twice: to the process, and to its group.
    if (++repeats == 2) {
      is_urgent = true;
      std::signal(SIGALRM, [](int) { _Exit(128 + SIGINT); });
      alarm(saving_seconds);
    }
  }
  eventfd_write(wake_descriptor, 1);
}

}  // namespace

void catch_interrupts() {
  if (wake_descriptor >= 0) return;
  wake_descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  struct sigaction action{};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;
  // All that a terminal, a CI runner, a batch system or a limit sends to end a job.
  for (const int signal :
       {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGPWR}) {
    struct sigaction previous{};
    sigaction(signal, &action, &previous);
    // As under nohup.
    const bool stays_ignored =
        previous.sa_handler == SIG_IGN && signal != SIGINT && signal != SIGTERM;
    if (stays_ignored) sigaction(signal, &previous, nullptr);
  }
}

int interrupting_signal() {
  return noted_signal;
}

void throw_if_interrupted() {
  if (noted_signal != 0 && uninterrupted_depth == 0) throw Interrupted();
}

UninterruptedScope::UninterruptedScope() {
  ++uninterrupted_depth;
}

UninterruptedScope::~UninterruptedScope() {
  --uninterrupted_depth;
}

int wait_readable(std::initializer_list<int> descriptors, double timeout_seconds) {
  std::vector<pollfd> watched;
  for (const int descriptor : descriptors) watched.push_back({descriptor, POLLIN, 0});
  if (uninterrupted_depth == 0) watched.push_back({wake_descriptor, POLLIN, 0});

  const double deadline = monotonic_seconds() + timeout_seconds;
  for (;;) {
    const double left = std::clamp(deadline - monotonic_seconds(), 0.0, is_urgent ? 0.1 : 3600.0);
    poll(watched.data(), watched.size(), static_cast<int>(std::ceil(left * 1e3)));
    throw_if_interrupted();
    for (int i = 0; i < std::ssize(descriptors); ++i) {
      if (watched[i].revents != 0) return i;
    }
    if (is_urgent || monotonic_seconds() >= deadline) return -1;
  }
}

}  // namespace slowdiff
