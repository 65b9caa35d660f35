#pragma once

#include <cstdint>
#include <regex>
#include <string>
#include <string_view>

namespace slowdiff {

// Counts the lines of one stream that match a pattern. A carriage return ends a line too, and
// colours and other terminal codes are no part of one.
class StepLines {
 public:
  // Matching recurses, so the rest of a longer line is left out.
  static constexpr std::size_t longest_line = 1000;

  explicit StepLines(const std::string& pattern) : pattern_(pattern, std::regex::nosubs) {}

  // How many steps end in these bytes.
  std::uint64_t add(std::string_view bytes) {
    std::uint64_t steps = 0;
    for (const char byte : bytes) {
      if (byte == '\n' || byte == '\r') {
        if (!line_.empty() && std::regex_search(line_, pattern_)) {
          ++steps;
          last_match_.swap(line_);
        }
        line_.clear();
        state_ = State::text;
      } else if (state_ == State::escape) {
        state_ = byte == '[' ? State::control : State::text;
      } else if (state_ == State::control) {
        if (byte >= '@') state_ = State::text;
      } else if (byte == '\x1b') {
        state_ = State::escape;
      } else if (line_.size() < longest_line) {
        line_ += byte;
      }
    }
    return steps;
  }

  const std::string& last_match() const { return last_match_; }

 private:
  enum class State { text, escape, control };

  std::regex pattern_;
  std::string line_, last_match_;
  State state_ = State::text;
};

}  // namespace slowdiff
