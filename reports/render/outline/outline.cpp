#include "reports/render/outline/outline.hpp"

#include <algorithm>

namespace slowdiff {

bool Section::empty() const {
  const auto has_rows = [](const Table& table) { return !table.rows.empty(); };
  return lines.empty() && std::none_of(tables.begin(), tables.end(), has_rows);
}

void Outline::add(Section section) {
  if (section.empty()) return;
  std::erase_if(section.tables, [](const Table& table) { return table.rows.empty(); });
  for (Table& table : section.tables) drop_empty_columns(table);
  sections.push_back(std::move(section));
}

Section notes_section(const std::vector<std::string>& notes) {
  Section section{"Notes"};
  for (const std::string& note : notes) section.lines.push_back({note, Tone::quiet, "-"});
  return section;
}

}  // namespace slowdiff
