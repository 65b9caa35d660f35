#include "reports/render/render.hpp"

#include <algorithm>
#include <stdexcept>

#include "reports/json/document_json.hpp"
#include "reports/model/metric_rows.hpp"
#include "reports/render/formats.hpp"
#include "support/log_commands.hpp"

namespace slowdiff {
namespace {

// Past about a screenful, the headline is said again where the eye lands.
constexpr std::ptrdiff_t screen_lines = 30;
constexpr int plain_page_columns = 140;

Outline outline_of(const Document& document, std::size_t width) {
  if (const auto* history = std::get_if<History>(&document)) return outline_of(*history);
  if (const auto* report = std::get_if<Report>(&document)) return outline_of(*report, width);
  if (const auto* diff = std::get_if<Diff>(&document)) return outline_of(*diff, width);
  return outline_of(std::get<Bisection>(document), width);
}

std::string to_terminal(const Outline& outline, const Terminal& terminal) {
  // It stays one line, so that `head -1` and `grep Verdict` get all of it.
  const std::string headline =
      format_lines({outline.headline}, {static_cast<int>(unlimited_width), terminal.color});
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

// Absent where the document will do as it is.
std::optional<Document> for_readers(const Document& document) {
  if (const auto* history = std::get_if<History>(&document)) return with_named_metrics(*history);
  const auto* bisection = std::get_if<Bisection>(&document);
  const Diff* diff = bisection != nullptr ? &bisection->diff : std::get_if<Diff>(&document);
  const auto has_others = [](const CaseDiff& one) { return !one.metrics.empty(); };
  if (diff == nullptr ||
      (diff->metric.traits.grown == nullptr && std::ranges::none_of(diff->cases, has_others))) {
    return std::nullopt;
  }
  if (bisection == nullptr) return with_a_row_per_metric(*diff);
  Bisection shown = *bisection;
  shown.diff = with_a_row_per_metric(*diff);
  return shown;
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
      return to_html(document, without_log_commands(text_of(document, Format::table,
                                                            {.columns = plain_page_columns}),
                                                    Escape::backslash));
  }
  throw std::logic_error("unknown format");
}

}  // namespace

std::string render(const Document& document, Format format, const Terminal& terminal) {
  const std::optional<Document> rows =
      format == Format::json ? std::nullopt : for_readers(document);
  // A page holds its names as JSON.
  const Escape escape = format == Format::json || format == Format::html ? Escape::json
                        : format == Format::junit                        ? Escape::xml
                                                                         : Escape::backslash;
  return without_log_commands(text_of(rows ? *rows : document, format, terminal), escape);
}

}  // namespace slowdiff
