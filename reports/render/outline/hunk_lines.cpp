#include "reports/render/outline/hunk_lines.hpp"

#include <algorithm>
#include <charconv>

#include "support/strings.hpp"

namespace slowdiff {
namespace {

// 12 for '+' in "@@ -9,4 +12,5 @@".
int first_number(std::string_view header, char side) {
  constexpr int most_lines = 1'000'000'000;
  header.remove_prefix(std::min(header.find(side), header.size() - 1) + 1);
  int number = 0;
  std::from_chars(header.data(), header.data() + header.size(), number);
  return std::clamp(number, 0, most_lines);
}

// A finding's line is the base's for a speed-up, and a leak quotes another line than its source.
// So the quoted text decides where there is one, and the number only among equal lines.
int likeness(const HunkLine& line, std::string_view code, const Finding& found) {
  const bool has_number = found.source && found.source->line == line.number;
  const Value* quote = found.evidence.find("text");
  const bool is_it =
      quote != nullptr ? !code.empty() && quote->text().starts_with(code) : has_number;
  if (!is_it) return 0;
  const bool is_whole = quote != nullptr && quote->text() == code;
  if (!is_whole && !has_number) return 0;
  return (is_whole ? 8 : 0) + (has_number ? 4 : 0) + (line.mark == '+' ? 2 : line.mark == '-');
}

}  // namespace

std::vector<HunkLine> hunk_lines(const Finding& found) {
  const Value* hunk = found.evidence.find("hunk");
  if (hunk == nullptr) return {};
  std::vector<HunkLine> lines;
  int base = 0, head = 0, best = 0;
  std::size_t blamed = 0;
  for (std::string_view text : split_nonempty(hunk->text(), '\n')) {
    if (!is_one_of(text[0], "+- ")) {
      base = first_number(text, '-');
      head = first_number(text, '+');
      lines.push_back({'@', 0, std::string(text)});
      continue;
    }
    const char mark = text[0];
    text.remove_prefix(1);
    if (text.ends_with('\r')) text.remove_suffix(1);
    lines.push_back({mark, mark == '-' ? base : head, replaced(text, "\t", "    ")});
    base += static_cast<int>(mark != '+');
    head += static_cast<int>(mark != '-');
    if (const int fit = likeness(lines.back(), trim(text), found); fit > best) {
      best = fit;
      blamed = lines.size() - 1;
    }
  }
  if (best > 0) lines[blamed].is_blamed = true;
  return lines;
}

std::string whole_hunk(const std::vector<HunkLine>& lines) {
  std::vector<std::string> texts;
  for (const HunkLine& line : lines)
    texts.push_back(line.mark == '@' ? line.text : line.mark + line.text);
  return join(texts, "\n");
}

std::string changes_of(const std::vector<HunkLine>& lines) {
  std::size_t indent = npos;
  for (const HunkLine& line : lines) {
    if (line.is_changed()) indent = std::min(indent, line.text.find_first_not_of(' '));
  }
  std::vector<std::string> texts;
  for (const HunkLine& line : lines) {
    if (line.is_changed() && !trim(line.text).empty())
      texts.push_back(std::string{line.mark, ' '} + line.text.substr(indent));
  }
  return join(texts, "\n");
}

}  // namespace slowdiff
