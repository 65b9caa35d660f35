#include "support/error.hpp"

#include <algorithm>
#include <cctype>

namespace slowdiff {
namespace {

constexpr std::size_t most_choices_listed = 24;

char folded(char letter) {
  if (letter == '-') return '_';
  return static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
}

// Edit distance in which swapping two neighbours is one edit, and case and dashes are free.
std::size_t typing_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1), previous(b.size() + 1), row(b.size() + 1);
  for (std::size_t j = 0; j <= b.size(); ++j) row[j] = j;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t differs = folded(a[i - 1]) == folded(b[j - 1]) ? 0 : 1;
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + differs});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

const std::string* closest_choice(std::string_view word, const std::vector<std::string>& choices) {
  const std::string* best = nullptr;
  std::size_t limit = std::max<std::size_t>(word.size() / 3, word.size() > 2 ? 1 : 0) + 1;
  for (const std::string& choice : choices) {
    if (word.size() > choice.size() + limit) continue;
    if (const std::size_t distance = typing_distance(word, choice); distance < limit) {
      best = &choice;
      limit = distance;
    }
  }
  if (best != nullptr || word.size() < 3) return best;
  const auto completes = [&](const std::string& choice) { return choice.starts_with(word); };
  if (std::count_if(choices.begin(), choices.end(), completes) != 1) return nullptr;
  return &*std::find_if(choices.begin(), choices.end(), completes);
}

std::string suggest(std::string_view word, const std::vector<std::string>& choices) {
  if (const std::string* choice = closest_choice(word, choices)) {
    return "did you mean \"" + *choice + "\"?";
  }
  if (choices.empty()) return "there are none to choose from";
  std::string listed = "choose from " + choices.front();
  for (std::size_t i = 1; i < std::min(choices.size(), most_choices_listed); ++i) {
    listed += ", " + choices[i];
  }
  return choices.size() > most_choices_listed ? listed + ", ..." : listed;
}

}  // namespace slowdiff
