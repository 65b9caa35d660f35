#include "app/runner/progress.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "probes/process/clock.hpp"
#include "support/descriptor.hpp"
#include "support/log_commands.hpp"
#include "support/secrets.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

std::string clock_text(double seconds) {
  if (seconds < 300) return fmt::format("{:.0f} s", seconds);
  return fmt::format("{:.0f} min", seconds / 60);
}

std::string shown(const std::string& text) {
  return without_log_commands(printable(known_secrets().masked(text)));
}

std::string bar(double share) {
  constexpr int width = 8;
  std::string text;
  for (int i = 0; i < width; ++i) text += i < std::lround(share * width) ? "█" : "░";
  return text;
}

}  // namespace

Progress::Progress()
    : on_terminal_(is_capable_terminal(STDERR_FILENO)),
      start_(monotonic_seconds()),
      last_shown_(start_) {}

Progress::~Progress() {
  {
    const std::lock_guard lock(mutex_);
    is_ending_ = true;
    clear();
  }
  ending_.notify_one();
  if (clock_.joinable()) clock_.join();
}

void Progress::show(const std::string& activity, std::optional<double> seconds_left) {
  const std::lock_guard lock(mutex_);
  activity_ = shown(activity);
  end_ = seconds_left ? std::optional(monotonic_seconds() + *seconds_left) : std::nullopt;
  if (!clock_.joinable()) clock_ = std::thread([this] { keep_time(); });
  draw();
}

void Progress::rest() {
  const std::lock_guard lock(mutex_);
  activity_.clear();
  clear();
}

void Progress::keep_time() {
  std::unique_lock lock(mutex_);
  while (!ending_.wait_for(lock, std::chrono::seconds(1), [&] { return is_ending_; })) draw();
}

void Progress::draw() {
  const double now = monotonic_seconds(), spent = now - start_;
  // Drawing wakes the terminal, which competes with what is measured.
  const bool is_due = on_terminal_ ? !drawn_ || now - last_shown_ > 0.2 : now - last_shown_ > 10;
  if (!is_due || activity_.empty()) return;
  last_shown_ = now;

  // An estimate that has run out says nothing.
  const bool has_estimate = end_ && *end_ > now;
  std::string line = clock_text(spent);
  if (has_estimate) line += ", about " + clock_text(std::ceil(*end_ - now)) + " left";
  line += "  ";
  if (!on_terminal_) {
    write_all(STDERR_FILENO, line + activity_ + "\n");
    return;
  }
  if (has_estimate) line = bar(spent / (*end_ - start_)) + " " + line;
  const int room = terminal_columns(STDERR_FILENO) - 1 - static_cast<int>(display_width(line));
  if (room >= 10) line += shorten(activity_, static_cast<std::size_t>(room));
  write_all(STDERR_FILENO, "\r" + line + "\x1b[K");
  drawn_ = true;
}

void Progress::say(const std::string& line) {
  const std::lock_guard lock(mutex_);
  clear();
  write_all(STDERR_FILENO, shown(line) + "\n");
}

void Progress::say_once(const std::string& line) {
  if (said_.insert(line).second) say(line);
}

void Progress::clear() {
  if (std::exchange(drawn_, false)) write_all(STDERR_FILENO, "\r\x1b[K");
}

int terminal_columns(int descriptor) {
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) return size.ws_col;
  const char* columns = std::getenv("COLUMNS");
  const int chosen = columns != nullptr ? std::atoi(columns) : 0;
  return chosen > 0 ? std::clamp(chosen, 40, 1000) : 80;
}

bool is_capable_terminal(int descriptor) {
  const char* kind = std::getenv("TERM");
  return isatty(descriptor) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

}  // namespace slowdiff
