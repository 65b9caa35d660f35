#include "reports/import/run_order.hpp"

#include <algorithm>
#include <cctype>
#include <cstring>
#include <set>

#include "support/dates.hpp"
#include "support/strings.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

constexpr const char* digits = "0123456789";

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

// Each run of digits, and each run of letters in lower case.
std::vector<std::string> parts_of(std::string_view name) {
  std::vector<std::string> parts;
  char before = ' ';
  for (const char letter : name) {
    if (std::isalnum(letter & 0xff) != 0) {
      if (std::isalnum(before & 0xff) == 0 || is_digit(before) != is_digit(letter))
        parts.emplace_back();
      parts.back() += static_cast<char>(std::tolower(letter & 0xff));
    }
    before = letter;
  }
  return parts;
}

// Without the words and numbers that all of them begin with.
std::vector<std::string_view> differing_ends(const std::vector<std::string>& paths) {
  const std::string& first = paths.front();
  std::size_t shared = first.size();
  for (const std::string& path : paths) {
    const auto end = std::ranges::mismatch(first, path).in1;
    shared = std::min<std::size_t>(shared, end - first.begin());
  }
  const bool is_in_word = std::ranges::any_of(
      paths, [&](const std::string& path) { return std::isalpha(path[shared] & 0xff) != 0; });
  while (shared > 0 && (is_digit(first[shared - 1]) ||
                        (is_in_word && std::isalpha(first[shared - 1] & 0xff) != 0))) {
    --shared;
  }
  std::vector<std::string_view> ends;
  ends.reserve(paths.size());
  for (const std::string& path : paths) ends.push_back(std::string_view(path).substr(shared));
  return ends;
}

bool starts_with_hash(std::string_view name) {
  constexpr std::size_t shortest_hash = 7;
  const std::string_view start = name.substr(0, name.find_first_not_of("0123456789abcdef"));
  return start.size() >= shortest_hash && start.find_first_not_of(digits) != start.npos;
}

// 31-12-2024 and 12-31-2024 sort by date only while one of their numbers alone differs. The names
// of months and days never do.
bool have_unsortable_dates(const std::vector<std::string_view>& names) {
  constexpr std::string_view calendar =
      " jan feb mar apr may jun jul aug sep oct nov dec january february march april june july "
      "august september october november december mon tue wed thu fri sat sun monday tuesday "
      "wednesday thursday friday saturday sunday ";
  const auto is_day_or_month = [](const std::string& part) {
    return is_digit(part[0]) && part.size() <= 2;
  };
  std::set<std::string> words, later_numbers;
  for (const std::string_view name : names) {
    const std::vector<std::string> parts = parts_of(name);
    for (std::size_t i = 0; i < std::min<std::size_t>(parts.size(), 2); ++i) {
      if (contains(calendar, " " + parts[i] + " ")) words.insert(parts[i]);
    }
    if (parts.size() >= 3 && is_day_or_month(parts[0]) && is_day_or_month(parts[1]) &&
        parts[2].size() == 4 && parts[2].starts_with("20")) {
      later_numbers.insert(parts[1] + "-" + parts[2]);
    }
  }
  return words.size() > 1 || later_numbers.size() > 1;
}

bool comes_before(const std::string& one, const std::string& other) {
  return strverscmp(one.c_str(), other.c_str()) < 0;
}

// As a shell sorts a pattern's files: by their bytes, or in most locales without punctuation.
bool are_sorted_as_text(const std::vector<std::string>& paths) {
  const auto letters = [](const std::string& path) { return join(parts_of(path), ""); };
  return std::ranges::is_sorted(paths) || std::ranges::is_sorted(paths, {}, letters);
}

}  // namespace

std::optional<double> date_of_run(const Environment& environment) {
  if (const auto found = environment.find("run.commit.milliseconds"); found != environment.end()) {
    const std::optional<Quantity> milliseconds = parse_quantity(found->second);
    return milliseconds ? std::optional(milliseconds->value / 1000) : std::nullopt;
  }
  for (const char* key : {"run.time", "run.date"}) {
    const auto found = environment.find(key);
    if (found == environment.end()) continue;
    if (const auto date = parse_date(found->second)) return date;
  }
  return std::nullopt;
}

NameOrder order_of_names(const std::vector<std::string>& paths, bool may_be_typed) {
  if (paths.size() < 2) return NameOrder::as_given;
  const std::vector<std::string_view> ends = differing_ends(paths);
  const bool is_by_number = std::ranges::is_sorted(paths, comes_before);
  const bool is_by_text = are_sorted_as_text(paths);
  if (2 * std::ranges::count_if(ends, starts_with_hash) > std::ssize(ends) ||
      have_unsortable_dates(ends)) {
    // Two or three that were typed are often in that order by chance.
    const bool is_sorted = (is_by_text || is_by_number) && (paths.size() > 3 || !may_be_typed);
    return is_sorted ? NameOrder::unknown : NameOrder::as_given;
  }
  const bool are_numbered =
      std::ranges::all_of(ends, [](auto end) { return !end.empty() && is_digit(end[0]); });
  if (is_by_number || !are_numbered) return NameOrder::as_given;
  return is_by_text ? NameOrder::by_number : NameOrder::contradicted;
}

void sort_by_number(std::vector<std::string>& paths) {
  std::ranges::stable_sort(paths, comes_before);
}

bool are_numbered_alike(const std::string& one, const std::string& other) {
  return std::ranges::equal(parts_of(one), parts_of(other), [](const auto& a, const auto& b) {
    return a == b || (is_digit(a[0]) && is_digit(b[0]));
  });
}

}  // namespace slowdiff
