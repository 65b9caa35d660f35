#include "probes/process/keeper.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "probes/process/tree.hpp"
#include "support/descriptor.hpp"

namespace slowdiff {
namespace {

[[noreturn]] void give_up(const std::string& what, int output = STDERR_FILENO) {
  write_all(output, what + ": " + std::strerror(errno) + "\n");
  _exit(127);
}

void install_descriptors(std::map<int, int> descriptors, int output) {
  // Moved clear first: one that we give may have the number that another must take.
  for (auto& [number, ours] : descriptors) {
    ours = fcntl(ours, F_DUPFD_CLOEXEC, descriptors.rbegin()->first + 1);
    if (ours < 0) give_up("cannot start a process; raise `ulimit -n`", output);
  }
  for (const auto& [number, ours] : descriptors) dup2(ours, number);
}

[[noreturn]] void become_child(const ProcessSpec& spec, int gate, int output) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  char go = 0;
  if (spec.held && read(gate, &go, 1) != 1) _exit(127);

  std::map<int, int> descriptors = spec.descriptors;
  if (spec.streams != Streams::inherit) {
    setpgid(0, 0);
    const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    descriptors.insert({{STDIN_FILENO, nothing},
                        {STDOUT_FILENO, spec.streams == Streams::keep_both ? output : nothing},
                        {STDERR_FILENO, output}});
  }
  install_descriptors(descriptors, output);

  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ}) signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);

  if (!spec.cwd.empty()) {
    if (chdir(spec.cwd.c_str()) != 0) give_up("cannot enter " + spec.cwd);
    setenv("PWD", spec.cwd.c_str(), 1);
  }
  for (const auto& [name, value] : spec.env) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> argv;
  for (const std::string& word : spec.argv) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  execvp(argv[0], argv.data());
  give_up("cannot run " + spec.argv[0]);
}

// A copy of another keeper's link, held here, would keep that one from ever seeing it close.
void close_all_but(int first, int second) {
  const auto close_between = [](int low, int high) {
    if (low > high || syscall(SYS_close_range, low, high, 0) == 0) return;
    for (int number = low; number <= std::min(high, 4095); ++number) close(number);
  };
  const auto [low, high] = std::minmax(first, second);
  close_between(0, low - 1);
  close_between(low + 1, high - 1);
  close_between(high + 1, INT32_MAX);
}

// Returns what read returned.
ssize_t copy_output(int descriptor, OutputRing& ring) {
  std::array<char, 65536> block;
  const ssize_t count = read(descriptor, block.data(), block.size());
  if (count <= 0) return count;
  const auto size = static_cast<std::size_t>(count);
  const std::uint64_t start = ring.written;
  for (std::size_t i = size - std::min(size, ring.bytes.size()); i < size; ++i) {
    ring.bytes[(start + i) % ring.bytes.size()] = block[i];
  }
  ring.written = start + size;
  return count;
}

void tell(int link, int number) {
  send(link, &number, sizeof number, MSG_NOSIGNAL);
}

// Ctrl-C then reaches slowdiff alone, and nothing can stop to read the terminal. setsid would do
// that too, but Linux gives each session its own share of the CPU, which a user's stopwatch lacks.
void leave_terminal() {
  setpgid(0, 0);
  const int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (terminal < 0) return;
  ioctl(terminal, TIOCNOTTY);
  close(terminal);
}

void kill_descendants() {
  // Each death hands us its orphans, so this goes on until there is no child left.
  do {
    for (const pid_t pid : descendants_of(getpid())) kill(pid, SIGKILL);
    while (waitpid(-1, nullptr, WNOHANG) > 0) {
    }
  } while (waitpid(-1, nullptr, 0) > 0);
}

}  // namespace

void keep_child(const ProcessSpec& spec, int link, int gate, OutputRing& output) {
  sigset_t signals;
  sigfillset(&signals);
  sigprocmask(SIG_SETMASK, &signals, nullptr);
  signal(SIGCHLD, SIG_DFL);
  if (spec.streams != Streams::inherit) leave_terminal();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_NAME, "keeper");

  std::array<int, 2> pipe{};
  if (pipe2(pipe.data(), O_CLOEXEC) != 0) _exit(1);
  const pid_t child = fork();
  if (child < 0) _exit(1);
  if (child == 0) become_child(spec, gate, pipe[1]);
  close_all_but(link, pipe[0]);
  fcntl(pipe[0], F_SETFL, O_NONBLOCK);
  tell(link, child);

  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  const int deaths = signalfd(-1, &signals, SFD_NONBLOCK);
  std::array<pollfd, 3> watched{{{link, POLLIN, 0}, {pipe[0], POLLIN, 0}, {deaths, POLLIN, 0}}};
  while (watched[0].revents == 0) {
    poll(watched.data(), watched.size(), -1);
    if (watched[1].revents != 0 && copy_output(pipe[0], output) == 0) watched[1].fd = -1;
    signalfd_siginfo death{};
    if (watched[2].revents == 0 || read(deaths, &death, sizeof death) <= 0) continue;
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended != child) continue;
      copy_output(pipe[0], output);
      tell(link, status);
    }
  }
  kill_descendants();
  copy_output(pipe[0], output);
  _exit(0);
}

}  // namespace slowdiff
