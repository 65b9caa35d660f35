#include "probes/process/interrupt.hpp"

#include <poll.h>
#include <sys/eventfd.h>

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
int wake_descriptor = -1;
thread_local int uninterrupted_depth = 0;

void note_signal(int signal) {
  // Repeated Ctrl-C means "now". Keepers still end every child.
  if (noted_signal.exchange(signal) == SIGINT && signal == SIGINT) {
    static std::atomic<int> repeats = 0;
    // `timeout` and shells deliver one signal twice: to the process, and to its group.
    if (++repeats >= 2) _Exit(128 + SIGINT);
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
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction previous{};
    sigaction(signal, &action, &previous);
    const bool under_nohup = signal == SIGHUP && previous.sa_handler == SIG_IGN;
    if (under_nohup) sigaction(signal, &previous, nullptr);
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
    const double left = std::clamp(deadline - monotonic_seconds(), 0.0, 3600.0);
    poll(watched.data(), watched.size(), static_cast<int>(std::ceil(left * 1e3)));
    throw_if_interrupted();
    for (int i = 0; i < std::ssize(descriptors); ++i) {
      if (watched[i].revents != 0) return i;
    }
    if (monotonic_seconds() >= deadline) return -1;
  }
}

}  // namespace slowdiff
