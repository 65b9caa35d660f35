#include "reports/render/render.hpp"

#include <algorithm>
#include <stdexcept>

#include "reports/json/document_json.hpp"
#include "reports/render/formats.hpp"
#include "support/log_commands.hpp"

namespace slowdiff {
namespace {

// Past about a screenful, the headline is said again where the eye lands.
constexpr std::ptrdiff_t screen_lines = 30;
constexpr int plain_page_columns = 140;

Outline outline_of(const Document& document, std::size_t width) {
  if (const auto* report = std::get_if<Report>(&document)) return outline_of(*report, width);
  return std::visit([](const auto& each) { return slowdiff::outline_of(each); }, document);
}

std::string to_terminal(const Outline& outline, const Terminal& terminal) {
  const std::string headline = format_lines({outline.headline}, terminal);
  std::string out = headline + format_lines(outline.summary, terminal);
  for (const Section& section : outline.sections) {
    out += '\n';
    if (!section.title.empty()) out += format_lines({{section.title, section.tone}}, terminal);
    out += format_lines(section.lines, terminal);
    for (const Table& table : section.tables) {
      if (&table != &section.tables.front()) out += '\n';
      out += format_table(table, terminal);
    }
  }
  if (!outline.legend.empty()) out += '\n' + format_lines(outline.legend, terminal);
  if (std::count(out.begin(), out.end(), '\n') > screen_lines) out += '\n' + headline;
  return out;
}

std::string text_of(const Document& document, Format format, const Terminal& terminal) {
  switch (format) {
    case Format::table:
      return to_terminal(outline_of(document, std::max(terminal.columns, 0)), terminal);
    case Format::json:
      return to_json(document);
    case Format::markdown:
      return to_markdown(outline_of(document, unlimited_width));
    case Format::junit:
      return to_junit(document);
    case Format::html:
      return to_html(document, render(document, Format::table, {.columns = plain_page_columns}));
  }
  throw std::logic_error("unknown format");
}

}  // namespace

std::string render(const Document& document, Format format, const Terminal& terminal) {
  // A page holds its names as JSON.
  const Escape escape = format == Format::json || format == Format::html ? Escape::json
                        : format == Format::junit                        ? Escape::xml
                                                                         : Escape::backslash;
  return without_log_commands(text_of(document, format, terminal), escape);
}

}  // namespace slowdiff
