#pragma once

#include <optional>
#include <set>
#include <string>

namespace slowdiff {

// Says on stderr what is going on: one line that rewrites itself on a terminal, and a line now and
// then in a log.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void show(const std::string& activity, std::optional<double> seconds_left = std::nullopt);
  // A line that stays.
  void say(const std::string& line);
  void say_once(const std::string& line);

 private:
  void clear();

  bool on_terminal_;
  bool drawn_ = false;
  double start_;
  double last_shown_;
  std::set<std::string> said_;
};

// The width of the terminal on a descriptor; else $COLUMNS, or 80.
int terminal_columns(int descriptor);
// Whether the descriptor is a terminal that understands escape sequences.
bool is_capable_terminal(int descriptor);

}  // namespace slowdiff
