#include "probes/process/standard_input.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "probes/process/interrupt.hpp"

namespace slowdiff {
namespace {

constexpr double longest_silence_seconds = 10;
constexpr std::size_t most_piped_bytes = std::size_t{1} << 30;

constexpr const char* input_remedy =
    "save the input in a file and give slowdiff < FILE, or < /dev/null for none";

struct Input {
  int file = -1;
  Descriptor spool;  // for a pipe
  bool is_pipe_unread = false;
  off_t start = 0;  // what lies before was read by someone else
};

Input examine_input() {
  struct stat status{};
  const bool is_readable = (fcntl(STDIN_FILENO, F_GETFL) & O_ACCMODE) != O_WRONLY;
  if (!is_readable || fstat(STDIN_FILENO, &status) != 0) return {};
  if (isatty(STDIN_FILENO) != 0 || S_ISDIR(status.st_mode)) return {};
  if (!S_ISFIFO(status.st_mode) && !S_ISSOCK(status.st_mode)) {
    return {.file = STDIN_FILENO, .start = lseek(STDIN_FILENO, 0, SEEK_CUR)};
  }

  pollfd pipe{STDIN_FILENO, POLLIN, 0};
  if (poll(&pipe, 1, 0) == 1 && (pipe.revents & POLLIN) == 0) return {};  // closed, and empty
  Descriptor spool = make_memory_file();
  // Any read sets the time of access, even one that gets nothing.
  const std::array<timespec, 2> never{};
  futimens(spool.get(), never.data());
  const int file = spool.get();
  return {file, std::move(spool), true};
}

Input& input() {
  static Input examined = examine_input();
  return examined;
}

[[noreturn]] void refuse_pipe(const std::string& fault) {
  throw InputError(fmt::format(
      "nothing was measured: the workload reads its standard input, and the pipe on slowdiff's "
      "{}; {}",
      fault, input_remedy));
}

}  // namespace

Descriptor open_standard_input() {
  const int file = input().file;
  if (file < 0) return {};
  Descriptor own(open(fmt::format("/proc/self/fd/{}", file).c_str(), O_RDONLY | O_CLOEXEC));
  // Under sudo -u, say, we may read the descriptor but not open its file.
  if (!own) own = Descriptor(fcntl(file, F_DUPFD_CLOEXEC, 0));
  lseek(own.get(), input().start, SEEK_SET);
  return own;
}

PipedInputNeeded::PipedInputNeeded(double seconds)
    : InputError(std::string("only some runs read the pipe on standard input; ") + input_remedy),
      timeout_seconds(seconds) {}

void check_piped_input(double timeout_seconds) {
  struct stat status{};
  if (input().is_pipe_unread && fstat(input().file, &status) == 0 && status.st_atim.tv_sec != 0) {
    throw PipedInputNeeded(timeout_seconds);
  }
}

void take_piped_input(double timeout_seconds) {
  const double patience = std::min(timeout_seconds, longest_silence_seconds);
  std::array<char, 65536> block;
  for (std::size_t taken = 0; taken <= most_piped_bytes;) {
    if (wait_readable({STDIN_FILENO}, patience) < 0) {
      refuse_pipe(fmt::format("has been silent for {:g} s", patience));
    }
    const ssize_t count = read(STDIN_FILENO, block.data(), block.size());
    if (count == 0) {
      input().is_pipe_unread = false;
      return;
    }
    if (count < 0 && errno == EAGAIN) continue;
    if (count < 0 || !write_all(input().file, {block.data(), static_cast<std::size_t>(count)})) {
      refuse_pipe(fmt::format("cannot be kept ({})", std::strerror(errno)));
    }
    taken += static_cast<std::size_t>(count);
  }
  refuse_pipe("holds over 1 GiB");
}

}  // namespace slowdiff
