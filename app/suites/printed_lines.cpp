#include "app/suites/printed_lines.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "support/secrets.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t longest_line = 1 << 20, tail_bytes = 1500;

// Cuts only when it is twice as long, so that the time stays linear.
void append_keeping_end(std::string& text, std::string_view more, std::size_t kept_bytes) {
  text += more;
  if (text.size() > 2 * kept_bytes) text.erase(0, text.size() - kept_bytes);
}

}  // namespace

PrintedLines::PrintedLines(Reader reader)
    : reader_(std::move(reader)), thread_([this] { read_all(); }) {}

void PrintedLines::take_output_of(ProcessSpec& process) const {
  process.descriptors[STDOUT_FILENO] = output_.write.get();
  if (process.streams == Streams::keep_both) {
    process.descriptors[STDERR_FILENO] = output_.write.get();
  }
}

std::string PrintedLines::finish() {
  if (thread_.joinable()) {
    write_all(finished_.write.get(), ".");
    thread_.join();
  }
  return last_lines(tail_);
}

void PrintedLines::read_all() {
  std::array<char, 65536> block;
  std::array<pollfd, 2> watched{
      {{output_.read.get(), POLLIN, 0}, {finished_.read.get(), POLLIN, 0}}};
  for (;;) {
    if (poll(watched.data(), watched.size(), -1) <= 0) continue;
    if (watched[0].revents == 0) break;
    const ssize_t count = read(output_.read.get(), block.data(), block.size());
    if (count > 0) add({block.data(), static_cast<std::size_t>(count)});
  }
  if (!line_.empty()) reader_(line_);
}

void PrintedLines::add(std::string_view bytes) {
  append_keeping_end(tail_, bytes, tail_bytes + masking_context_bytes);
  for (std::size_t end = 0; (end = bytes.find('\n')) != std::string_view::npos;) {
    reader_(line_.empty() ? bytes.substr(0, end) : std::string_view(line_ += bytes.substr(0, end)));
    line_.clear();
    bytes.remove_prefix(end + 1);
  }
  append_keeping_end(line_, bytes, longest_line);
}

std::string last_lines(std::string_view output) {
  return masked_tail(trim(output), tail_bytes);
}

}  // namespace slowdiff
