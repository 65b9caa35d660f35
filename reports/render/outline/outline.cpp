#include "reports/render/outline/outline.hpp"

namespace slowdiff {

void Outline::add(Section section) {
  std::erase_if(section.tables, [](const Table& table) { return table.rows.empty(); });
  if (section.lines.empty() && section.tables.empty()) return;
  for (Table& table : section.tables) drop_empty_columns(table);
  sections.push_back(std::move(section));
}

Section notes_section(const std::vector<std::string>& notes) {
  Section section{"Notes"};
  for (const std::string& note : notes) section.lines.push_back({note, Tone::quiet, "-"});
  return section;
}

}  // namespace slowdiff
