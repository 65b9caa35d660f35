#include "reports/findings/causes/hunk.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/secrets.hpp"
#include "support/strings.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

constexpr int context = 2;
constexpr int most_changed_each_way = 8;
constexpr std::size_t longest_line = 300;

struct Row {
  char mark;
  int base_line, head_line;  // its own, or else the next
  std::string text;
};

std::vector<Row> diff_rows(const SourceFile& base, const SourceFile& head) {
  std::vector<Row> rows;
  int base_line = 1, head_line = 1;
  for (const char mark : head.edits) {
    const std::vector<std::string>& lines = mark == '-' ? base.lines : head.lines;
    const std::size_t index = (mark == '-' ? base_line : head_line) - 1;
    if (index >= lines.size()) return {};  // the file was written meanwhile
    rows.push_back({mark, base_line, head_line, masked_start(lines[index], longest_line)});
    base_line += static_cast<int>(mark != '+');
    head_line += static_cast<int>(mark != '-');
  }
  return rows;
}

}  // namespace

std::string start_of(const std::string& text, std::size_t width) {
  if (display_width(text) <= width) return text;
  std::size_t size = 0;
  for (std::size_t count = 1; count < width && size < text.size(); ++count) {
    size += first_character(std::string_view(text).substr(size)).bytes;
  }
  return text.substr(0, size) + "…";
}

std::string quote_line(const SourceFile& base, const SourceFile& head, bool in_head, int line,
                       Finding& found, std::size_t width) {
  const std::string text = known_secrets().masked(trim((in_head ? head : base).lines.at(line - 1)));
  found.with("text", text);
  const std::string hunk = hunk_near(base, head, in_head, line);
  if (!hunk.empty()) found.with("hunk", hunk);
  return "\"" + start_of(printable(text), width) + "\"";
}

std::string hunk_near(const SourceFile& base, const SourceFile& head, bool in_head, int line) {
  const std::vector<Row> rows = diff_rows(base, head);
  const int count = static_cast<int>(rows.size());
  const auto distance = [&](int at) {
    const Row& row = rows[at];
    const bool is_other_sides = row.mark != (in_head ? '+' : '-');
    return std::pair(std::abs((in_head ? row.head_line : row.base_line) - line), is_other_sides);
  };
  int nearest = -1;
  for (int at = 0; at < count; ++at) {
    if (rows[at].mark != ' ' && (nearest < 0 || distance(at) < distance(nearest))) nearest = at;
  }
  if (nearest < 0) return "";
  int first = nearest, last = nearest;
  for (int step = 1; step <= most_changed_each_way; ++step) {
    const int before = nearest - step, after = nearest + step;
    if (before >= std::max(0, first - context - 1) && rows[before].mark != ' ') first = before;
    if (after < std::min(count, last + context + 2) && rows[after].mark != ' ') last = after;
  }
  first = std::max(0, first - context);
  last = std::min(count - 1, last + context);
  std::string body;
  int base_lines = 0, head_lines = 0;
  for (int at = first; at <= last; ++at) {
    body += fmt::format("\n{}{}", rows[at].mark, rows[at].text);
    base_lines += static_cast<int>(rows[at].mark != '+');
    head_lines += static_cast<int>(rows[at].mark != '-');
  }
  return fmt::format("@@ -{},{} +{},{} @@{}", rows[first].base_line - (base_lines == 0 ? 1 : 0),
                     base_lines, rows[first].head_line - (head_lines == 0 ? 1 : 0), head_lines,
                     body);
}

}  // namespace slowdiff
