#include "reports/render/outline/table.hpp"

#include <algorithm>
#include <array>

#include "support/text.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t gap = 2;
constexpr std::size_t detail_indent = 2;
constexpr std::size_t least_room = 20;
// The name of a template kernel can fill several screens.
constexpr std::size_t longest_prose = 1000;

std::size_t room_after(std::size_t used, const Terminal& terminal) {
  const auto columns = static_cast<std::size_t>(std::max(terminal.columns, 0));
  return columns > used ? columns - used : 0;
}

std::string spaces(std::size_t wanted, std::size_t used = 0) {
  return std::string(wanted > used ? wanted - used : 0, ' ');
}

void end_line(std::string& out) {
  while (out.ends_with(' ')) out.pop_back();
  out += '\n';
}

// A column's printable texts, the title first.
struct Strip {
  std::size_t index = 0;
  Column column;
  std::vector<std::string> texts;
  std::size_t width = 0;
};

std::size_t unit_width(std::string_view text) {
  const std::size_t space = text.rfind(' ');
  return space == text.npos ? 0 : display_width(text.substr(space));
}

void pad_units(std::vector<std::string>& texts) {
  std::size_t widest = 0;
  for (const std::string& text : texts) widest = std::max(widest, unit_width(text));
  for (std::string& text : texts) text += spaces(widest, unit_width(text));
}

std::vector<Strip> strips_of(const Table& table) {
  std::vector<Strip> strips;
  for (const Column& column : table.columns) {
    Strip strip{strips.size(), column};
    for (const Row& row : table.rows) strip.texts.push_back(printable(row.cells[strip.index].text));
    if (column.align == Align::unit) pad_units(strip.texts);
    strip.texts.insert(strip.texts.begin(), printable(column.title));
    for (const std::string& text : strip.texts) {
      strip.width = std::max(strip.width, display_width(text));
    }
    strips.push_back(std::move(strip));
  }
  return strips;
}

std::size_t width_of(const std::vector<Strip>& strips, bool with_spares = true) {
  std::size_t width = 0;
  for (const Strip& strip : strips) {
    if (with_spares || strip.column.spare == 0) width += strip.width + gap;
  }
  return width == 0 ? 0 : width - gap;
}

void fit(std::vector<Strip>& strips, std::size_t room, bool cuts_names) {
  if (width_of(strips, false) <= room) {
    while (width_of(strips) > room) {
      strips.erase(
          std::ranges::max_element(strips, {}, [](auto& one) { return one.column.spare; }));
    }
    return;
  }
  Strip& names = strips.front();
  const std::size_t figures = width_of(strips) - names.width;
  const std::size_t left = room > figures ? room - figures : 0;
  names.width = std::max(left, cuts_names ? least_room : display_width(names.texts.front()));
  if (!cuts_names) return;
  for (std::string& text : names.texts) text = shorten(text, names.width);
}

// `row` is null for the titles, which are line 0.
void append_cells(std::string& out, const std::vector<Strip>& strips, std::size_t line,
                  const Row* row, const Terminal& terminal, std::size_t indent) {
  out += spaces(indent);
  for (const Strip& strip : strips) {
    const std::string& text = strip.texts[line];
    const std::size_t width = display_width(text);
    const std::string painted =
        paint(text, row ? row->cells[strip.index].tone : Tone::quiet, terminal);
    if (width > strip.width && strips.size() > 1) {
      out += painted + '\n' + spaces(indent + strip.width);
    } else if (strip.column.align == Align::left) {
      out += painted + spaces(strip.width, width);
    } else {
      out += spaces(strip.width, width) + painted;
    }
    out += spaces(gap);
  }
  end_line(out);
}

std::vector<std::string> broken_up(const Line& line, std::size_t room) {
  if (!line.verbatim) return wrap(shorten(printable(line.text), longest_prose), room);
  std::vector<std::string> pieces;
  const std::string shown = printable_lines(line.text);
  for (const std::string_view text : split(shown, '\n')) {
    pieces.push_back("│ " + shorten(text, longest_prose));
  }
  return pieces;
}

// Code is wrapped and never cut, since the change may be anywhere in a line.
std::string format_changes(const std::string& changes, const Terminal& terminal,
                           std::size_t indent) {
  constexpr std::size_t mark_width = 2;
  const std::size_t room = std::max(room_after(indent + mark_width, terminal), least_room);
  const std::string shown = printable_lines(changes);
  std::string out;
  for (const std::string_view text : split_nonempty(shown, '\n')) {
    std::string mark(text.substr(0, mark_width));
    for (const std::string& piece : wrap(shorten(text.substr(mark.size()), longest_prose), room)) {
      out +=
          spaces(indent) + paint(mark + piece, text[0] == '+' ? Tone::good : Tone::bad, terminal);
      end_line(out);
      mark = spaces(mark_width);
    }
  }
  return out;
}

}  // namespace

std::size_t natural_width(const Table& table) {
  return width_of(strips_of(table));
}

void drop_empty_columns(Table& table) {
  for (auto index = std::ssize(table.columns) - 1; index > 0; --index) {
    const auto is_empty = [&](const Row& row) { return row.cells[index].text.empty(); };
    if (!std::all_of(table.rows.begin(), table.rows.end(), is_empty)) continue;
    table.columns.erase(table.columns.begin() + index);
    for (Row& row : table.rows) row.cells.erase(row.cells.begin() + index);
  }
}

std::string format_table(const Table& table, const Terminal& terminal, std::size_t indent) {
  std::string out;
  if (table.rows.empty()) return out;
  std::vector<Strip> strips = strips_of(table);
  fit(strips, room_after(indent, terminal), table.cuts_names);

  const auto has_title = [](const Column& column) { return !column.title.empty(); };
  if (strips.size() > 1 && std::any_of(table.columns.begin(), table.columns.end(), has_title)) {
    append_cells(out, strips, 0, nullptr, terminal, indent);
  }
  std::size_t line = 0;
  for (const Row& row : table.rows) {
    if (!row.heading.empty()) out += format_lines({{row.heading, Tone::quiet}}, terminal, indent);
    append_cells(out, strips, ++line, &row, terminal, indent);
    out += format_lines(row.details, terminal, indent + detail_indent);
  }
  return out;
}

std::string format_lines(const std::vector<Line>& lines, const Terminal& terminal,
                         std::size_t indent) {
  std::size_t lead_width = 0;
  for (const Line& line : lines) {
    lead_width = std::max(lead_width, display_width(printable(line.lead)));
  }
  std::string out;
  for (const Line& line : lines) {
    if (line.changes) {
      out += format_changes(*line.changes, terminal, indent + lead_width + gap);
      continue;
    }
    const bool has_lead = !line.lead.empty();
    const std::size_t hang = has_lead ? std::min(lead_width, least_room) + gap : 0;
    const std::string lead = printable(line.lead);
    std::string margin = spaces(indent);
    if (has_lead) {
      margin += paint(lead, line.tone, terminal) + spaces(hang - gap, display_width(lead));
      margin += spaces(gap);
    }
    const std::size_t room = std::max(room_after(indent + hang, terminal), least_room);
    for (std::string& piece : broken_up(line, room)) {
      out += margin + paint(std::move(piece), has_lead ? Tone::plain : line.tone, terminal);
      end_line(out);
      margin = spaces(indent + hang);
    }
  }
  return out;
}

std::string paint(std::string text, Tone tone, const Terminal& terminal) {
  if (!terminal.color || tone == Tone::plain || text.empty()) return text;
  constexpr std::array codes{"", "\033[1m", "\033[2m", "\033[32m", "\033[1;31m", "\033[33m"};
  return codes[static_cast<std::size_t>(tone)] + text + "\033[0m";
}

}  // namespace slowdiff
