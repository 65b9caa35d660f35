#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>

namespace slowdiff {

// Says on stderr what is going on: one line that rewrites itself on a terminal, and a line now and
// then in a log. Its clock runs on between calls.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void show(const std::string& activity, std::optional<double> seconds_left = std::nullopt);
  // Shows nothing until the next activity.
  void rest();
  // A line that stays.
  void say(const std::string& line);
  void say_once(const std::string& line);

 private:
  void keep_time();
  void draw();
  void clear();

  const bool on_terminal_;
  const double start_;
  std::set<std::string> said_;

  std::mutex mutex_;  // for the rest
  std::condition_variable ending_;
  bool is_ending_ = false, drawn_ = false;
  double last_shown_;
  std::string activity_;
  std::optional<double> end_;
  std::thread clock_;
};

// The width of the terminal on a descriptor; else $COLUMNS, or 80.
int terminal_columns(int descriptor);
// Whether the descriptor is a terminal that understands escape sequences.
bool is_capable_terminal(int descriptor);

}  // namespace slowdiff
