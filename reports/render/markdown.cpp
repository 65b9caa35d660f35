#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "reports/render/formats.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

// GitHub takes 65,536 characters. This leaves room for the workflow's own words.
constexpr std::size_t most_bytes = 64'000;
constexpr std::size_t most_open_bytes = 56'000;
constexpr std::size_t longest_cell = 200;
constexpr std::size_t longest_line = 600;
constexpr std::size_t longest_command = 4000;
constexpr std::size_t most_details = 8;
constexpr std::size_t most_summary_lines = 20;

bool is_alphanumeric(std::string_view text, std::size_t index) {
  return index < text.size() && std::isalnum(static_cast<unsigned char>(text[index])) != 0;
}

bool fits_code_span(std::string_view text) {
  return !text.empty() && text.find_first_of("`|<\\") == text.npos;
}

// Backslashes do not stop GitHub from linking @name, #12, GH-12, :smile: or an address.
bool would_link(std::string_view word) {
  const auto has = [&](std::string_view lower) {
    const auto is_alike = [](char one, char other) { return std::tolower(one & 0xff) == other; };
    return !std::ranges::search(word, lower, is_alike).empty();
  };
  return word.find_first_of("@#") != word.npos || contains(word, "://") || has("www.") ||
         (has("gh-") && word.find_first_of("0123456789") != word.npos) ||
         std::ranges::count(word, ':') > 1;
}

// Nothing is linked inside code, and the text can still be copied and searched for.
std::string as_code(std::string_view word) {
  const bool is_template = contains(word, "::") && word.find_first_of("`|\\") == word.npos;
  if (fits_code_span(word) || is_template) return fmt::format("`{}`", word);
  std::string out;
  for (const char character : word) {
    // An email address is linked even here, unless it lies in two elements.
    if (character == '@' && !out.empty()) out += "</code><code>";
    const bool is_mark = std::ispunct(static_cast<unsigned char>(character)) != 0;
    out += is_mark ? fmt::format("&#{};", static_cast<int>(character)) : std::string(1, character);
  }
  return "<code>" + out + "</code>";
}

std::string escaped_word(std::string_view word) {
  if (would_link(word)) return as_code(word);
  std::string out;
  for (std::size_t i = 0; i < word.size(); ++i) {
    const char character = word[i];
    const bool is_inner = is_alphanumeric(word, i - 1) && is_alphanumeric(word, i + 1);
    if (std::string_view("\\`*[]|~$#&").find(character) != word.npos ||
        (character == '_' && !is_inner)) {
      out += '\\';
    }
    out += character == '<' ? "&lt;" : character == '>' ? "&gt;" : word.substr(i, 1);
  }
  return out;
}

std::string escaped(std::string_view text, std::size_t longest = longest_line) {
  const std::string shown = shorten(printable(text), longest);
  std::vector<std::string> words;
  for (const std::string_view word : split(shown, ' ')) words.push_back(escaped_word(word));
  return join(words, " ");
}

// At the start of a block, "- ", "+ ", "=" and "1. " would make a list or a heading.
std::string unmarked(std::string text) {
  const std::size_t mark = text.find_first_not_of("0123456789");
  if (mark == text.npos) return text;
  const std::string_view marks = mark == 0 ? "-+=" : ".)";
  if (marks.find(text[mark]) != text.npos && !is_alphanumeric(text, mark + 1)) {
    text.insert(mark, "\\");
  }
  return text;
}

std::string name_of(const Row& row) {
  const std::string name = shorten(printable(row.cells.front().text), longest_cell);
  return fits_code_span(name) ? "`" + name + "`" : unmarked(escaped(name));
}

std::string bold(const std::string& text) {
  return text.empty() ? text : "**" + text + "**";
}

std::string prose(const Line& line) {
  const std::string lead = line.lead.ends_with('-') ? "" : bold(escaped(line.lead, longest_cell));
  const std::string link = line.link
                               ? fmt::format("([{}]({}))", escaped(line.link->text, longest_cell),
                                             replaced(line.link->url, "&", "&amp;"))
                               : "";
  return unmarked(join({lead, escaped(line.text), link}, " "));
}

std::string fenced(std::string_view text, const char* language, const char* indent,
                   std::size_t longest) {
  std::string body, fence = "```";
  const std::string shown = printable_lines(text);
  for (const std::string_view part : split(shown, '\n'))
    body += indent + shorten(part, longest) + "\n";
  while (body.find(fence) != body.npos) fence += '`';
  return fmt::format("{0}{1}{2}\n{3}{0}{1}\n", indent, fence, language, body);
}

std::string fenced(const Line& line, const char* indent) {
  return line.changes ? fenced(line.text, "diff", indent, longest_line)
                      : fenced(line.text, "text", indent, longest_cell);
}

std::string left_out(std::size_t count, std::size_t most) {
  return count > most ? fmt::format("… and {} more.\n\n", count - most) : "";
}

std::string lines_text(const std::vector<Line>& lines, std::size_t most) {
  std::string out;
  for (std::size_t i = 0; i < std::min(lines.size(), most); ++i) {
    if (lines[i].verbatim) {
      out += fenced(lines[i], "  ");
      continue;
    }
    const bool is_item = !lines[i].lead.empty();
    if (!is_item && !out.empty() && !out.ends_with("\n\n")) out += '\n';
    out += is_item ? "- " + prose(lines[i]) + "\n" : prose(lines[i]) + "\n\n";
  }
  if (!out.empty() && !out.ends_with("\n\n")) out += '\n';
  return out + left_out(lines.size(), most);
}

std::string grid_text(const Table& table, std::size_t rows) {
  std::string titles = "|", rule = "|";
  for (const Column& column : table.columns) {
    titles += " " + escaped(column.title, longest_cell) + " |";
    rule += column.align == Align::left ? ":--|" : "--:|";
  }
  std::string out = titles + "\n" + rule + "\n";
  for (std::size_t i = 0; i < rows; ++i) {
    const Row& row = table.rows[i];
    out += "| " + name_of(row) + " |";
    for (auto cell = row.cells.begin() + 1; cell != row.cells.end(); ++cell) {
      const std::string text = escaped(cell->text, longest_cell);
      out += " " + (cell->tone == Tone::bad ? bold(text) : text) + " |";
    }
    out += '\n';
  }
  return out + '\n';
}

// A table cannot hold prose, so the rows' details follow it as a list.
std::string table_text(const Table& table, std::size_t most) {
  const std::size_t rows = std::min(table.rows.size(), most);
  const bool has_grid = table.columns.size() > 1;
  std::string list;
  for (std::size_t i = 0; i < rows; ++i) {
    const Row& row = table.rows[i];
    if (has_grid && row.details.empty()) continue;
    list += "- " + name_of(row) + "\n";
    std::size_t items = 0;
    for (const Line& line : row.details) {
      if (!line.changes && ++items > most_details) break;
      list +=
          line.verbatim ? fenced(line, line.changes ? "    " : "  ") : "  - " + prose(line) + "\n";
    }
  }
  if (!list.empty()) list += '\n';
  return (has_grid ? grid_text(table, rows) : "") + list + left_out(table.rows.size(), most);
}

std::string html_escaped(std::string_view text) {
  const std::string shown = shorten(printable(text), longest_cell);
  std::vector<std::string> words;
  for (const std::string_view word : split(shown, ' ')) {
    words.push_back(would_link(word) ? "<code>" + markup_escaped(word) + "</code>"
                                     : markup_escaped(word));
  }
  return join(words, " ");
}

std::string section_text(const Section& section, std::size_t most) {
  std::string body = lines_text(section.lines, most);
  for (const Table& table : section.tables) body += table_text(table, most);
  if (section.minor) {
    return fmt::format("<details><summary>{}</summary>\n\n{}</details>\n\n",
                       section.title.empty() ? "Cases" : html_escaped(section.title), body);
  }
  return section.title.empty() ? body : "#### " + escaped(section.title) + "\n\n" + body;
}

// A command that was cut would be another one, so a very long one is left out.
std::string command_text(const std::string& command) {
  if (command.empty() || printable(command).size() > longest_command) return "";
  return "To repeat this comparison:\n\n" + fenced(command, "sh", "", longest_command) + "\n";
}

// The most rows or lines of any one section.
struct Limits {
  std::size_t open, folded;
};

struct Draft {
  std::string text;
  std::size_t sections_left_out = 0;
  std::size_t open_bytes = 0;
};

Draft draft_of(const Outline& outline, Limits limits) {
  const char* sign = outline.headline.tone == Tone::bad       ? "🔴 "
                     : outline.headline.tone == Tone::warning ? "🟡 "
                     : outline.headline.tone == Tone::good    ? "🟢 "
                                                              : "";
  Draft draft{fmt::format("### {}{}\n\n", sign, escaped(outline.headline.text))};
  draft.text += lines_text(outline.summary, most_summary_lines);
  const std::string command = command_text(outline.command);
  for (const bool folded : {false, true}) {
    if (folded) draft.text += command;
    for (const Section& section : outline.sections) {
      if (section.minor != folded) continue;
      if (draft.sections_left_out == 0) {
        const std::string text = section_text(section, folded ? limits.folded : limits.open);
        if (!folded) draft.open_bytes += text.size();
        if (draft.text.size() + text.size() + (folded ? 0 : command.size()) <= most_bytes) {
          draft.text += text;
          continue;
        }
      }
      ++draft.sections_left_out;
    }
  }
  return draft;
}

}  // namespace

std::string to_markdown(const Outline& outline) {
  constexpr std::size_t few = 4;
  Limits limits{1024, 1024};
  Draft draft = draft_of(outline, limits);
  while (draft.sections_left_out > 0) {
    // What is folded gives way first.
    std::size_t& limit = draft.open_bytes > most_open_bytes ? limits.open : limits.folded;
    if (limit == few) break;
    limit = std::max(limit * 2 / 3, few);
    draft = draft_of(outline, limits);
  }
  if (draft.sections_left_out > 0) {
    draft.text += counted(draft.sections_left_out, "more section") + " did not fit.\n\n";
  }
  for (const Line& line : outline.legend) draft.text += "<sub>" + prose(line) + "</sub>\n\n";
  draft.text.pop_back();
  return draft.text;
}

}  // namespace slowdiff
