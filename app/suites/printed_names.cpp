#include "app/suites/printed_names.hpp"

#include <algorithm>
#include <cctype>

#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t most_remembered = 1 << 18;
// Of the lines that differ from chatter only in their numbers, this many are asked about.
constexpr std::size_t most_doubtful = 256;
// A question is one word of a command line, and one regular expression.
constexpr std::size_t longest_question = 8192;
constexpr std::size_t most_glued_lines = 4, longest_glued_name = 400;

std::size_t hash_of(std::string_view text) {
  return std::hash<std::string_view>()(text);
}

// A word with a digit in it may be a time, a count or an address.
std::size_t shape_of(std::string_view line) {
  std::string shape;
  std::size_t word = 0;
  bool has_digit = false;
  for (const char letter : line) {
    if (std::isalnum(static_cast<unsigned char>(letter)) == 0) {
      if (letter != ' ') shape += letter;
      word = shape.size();
      has_digit = false;
    } else if (std::isdigit(static_cast<unsigned char>(letter)) != 0) {
      shape.resize(word);
      has_digit = true;
    } else if (!has_digit) {
      shape += letter;
    }
  }
  return hash_of(shape);
}

// How many of the first lines are no names. It asks about more and more of them at once.
std::size_t leading_chatter(std::span<const std::string> lines,
                            const PrintedNames::Oracle& has_any) {
  std::size_t at = 0;
  for (std::size_t wanted = 1; at < lines.size();) {
    std::size_t count = 1, bytes = lines[at].size();
    while (count < wanted && at + count < lines.size() &&
           (bytes += lines[at + count].size()) <= longest_question) {
      ++count;
    }
    if (!has_any(lines.subspan(at, count))) {
      at += count;
      wanted = 4 * count;
    } else if (count == 1) {
      break;
    } else {
      wanted = std::max<std::size_t>(1, count / 8);
    }
  }
  return at;
}

// Chatter that does not end its line has the first name glued to it. Empty if none is.
std::string name_at_end(const std::string& line, const PrintedNames::Oracle& has_any) {
  std::vector<std::string> ends;
  for (std::size_t size = std::min(line.size() - 1, longest_glued_name); size > 0; --size) {
    ends.push_back(line.substr(line.size() - size));
  }
  const std::size_t longest = leading_chatter(ends, has_any);
  return longest < ends.size() ? ends[longest] : "";
}

}  // namespace

void PrintedNames::learn_chatter(std::string_view line) {
  const std::size_t hash = hash_of(line);
  if (lines_.size() < most_remembered || lines_.contains(hash)) ++lines_[hash];
  if (shapes_.size() < most_remembered) shapes_.insert(shape_of(line));
}

bool PrintedNames::may_be_name(std::string_view line) {
  if (line.empty()) return false;
  if (const auto known = lines_.find(hash_of(line)); known != lines_.end() && known->second > 0) {
    --known->second;
    return false;
  }
  if (!looks_like_chatter(line)) return true;
  // A program that logs its benchmarks' names has lines of one word that are no chatter.
  const bool may_be_logged_name = lines_.contains(hash_of(line)) && !contains(line, " ");
  return may_be_logged_name || (line.size() <= longest_question && ++doubtful_ <= most_doubtful);
}

bool PrintedNames::looks_like_chatter(std::string_view line) const {
  return shapes_.contains(shape_of(line));
}

std::vector<std::string> PrintedNames::confirmed(std::vector<std::string> lines,
                                                 const Oracle& has_any) const {
  const auto first = lines.begin() + static_cast<std::ptrdiff_t>(leading_chatter(lines, has_any));
  std::vector<std::string> before(lines.begin(), first);
  std::vector<std::string> names(lines.rbegin(), std::make_reverse_iterator(first));
  if (names.size() > 1) {
    names.erase(names.begin(),
                names.begin() + static_cast<std::ptrdiff_t>(leading_chatter(names, has_any)));
  }
  std::erase_if(before, [&](const std::string& line) { return looks_like_chatter(line); });
  for (std::size_t tried = 0; tried < std::min(before.size(), most_glued_lines); ++tried) {
    std::string glued = name_at_end(before[before.size() - 1 - tried], has_any);
    if (glued.empty()) continue;
    names.push_back(std::move(glued));
    break;
  }
  std::ranges::reverse(names);
  return names;
}

}  // namespace slowdiff
