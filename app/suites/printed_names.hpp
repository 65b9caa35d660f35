#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace slowdiff {

// Tells a list of names from what a program prints before and after it, in bounded memory.
class PrintedNames {
 public:
  // Asks the program whether it has one of these names.
  using Oracle = std::function<bool(std::span<const std::string> names)>;

  // Takes each line of a run that lists nothing.
  void learn_chatter(std::string_view line);
  // Takes each line of the run that lists them all. False if it is known to be chatter.
  bool may_be_name(std::string_view line);
  // The names among the lines that may be.
  std::vector<std::string> confirmed(std::vector<std::string> lines, const Oracle& has_any) const;

 private:
  bool looks_like_chatter(std::string_view line) const;

  // Hashes: of lines, with their counts, and of lines without their numbers.
  std::unordered_map<std::size_t, std::size_t> lines_;
  std::unordered_set<std::size_t> shapes_;
  std::size_t doubtful_ = 0;
};

}  // namespace slowdiff
