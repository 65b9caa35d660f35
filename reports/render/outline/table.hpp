#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "reports/render/outline/terminal.hpp"

namespace slowdiff {

// All text here is raw: whoever writes it out makes it safe.

enum class Tone { plain, strong, quiet, good, bad, warning };

struct Hyperlink {
  std::string text, url;
};

// Prose, after an optional lead such as "97%" or "cliff" that the rest hangs from.
struct Line {
  std::string text;
  Tone tone = Tone::plain;  // of the lead, if there is one
  std::string lead;
  bool verbatim = false;  // a program's output: it keeps its own line breaks
  // Makes verbatim text a hunk. A terminal shows only these of its lines, which may be none.
  std::optional<std::string> changes;
  std::optional<Hyperlink> link;  // for the formats that can link
};

struct Cell {
  std::string text;
  Tone tone = Tone::plain;
};

enum class Align {
  left,
  right,
  unit,  // "6.13 ms" over "1.20 s": the numbers end together
};

struct Column {
  std::string title;
  Align align = Align::left;
  // Above 0, the column is left out where that lets the names fit; the highest goes first.
  int spare = 0;
};

struct Row {
  std::vector<Cell> cells;  // one for each column; the first names the row
  std::vector<Line> details;
  std::string heading;  // starts a group of rows
};

struct Table {
  std::vector<Column> columns;
  std::vector<Row> rows;
  // A name that is too long has a line to itself, unless it may be cut.
  bool cuts_names = false;
};

// The columns that the whole of it would take.
std::size_t natural_width(const Table& table);

void drop_empty_columns(Table& table);

// Each gives whole lines for a terminal.
std::string format_table(const Table& table, const Terminal& terminal, std::size_t indent = 0);
std::string format_lines(const std::vector<Line>& lines, const Terminal& terminal,
                         std::size_t indent = 0);

// `text` must be printable.
std::string paint(std::string text, Tone tone, const Terminal& terminal);

}  // namespace slowdiff
