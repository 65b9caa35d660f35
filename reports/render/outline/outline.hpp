#pragma once

#include <string>
#include <vector>

#include "reports/model/document.hpp"
#include "reports/render/outline/table.hpp"

namespace slowdiff {

// What a document says, in order and in words. Each format decides only how that looks.

struct Section {
  std::string title;
  Tone tone = Tone::strong;
  std::vector<Line> lines;
  std::vector<Table> tables;
  bool minor = false;  // folded where a format can fold
};

struct Outline {
  Line headline;
  std::vector<Line> summary;
  std::vector<Section> sections;
  std::vector<Line> legend;
  std::string command;  // that repeats it, for a reader who did not type it

  // Ignores an empty section.
  void add(Section section);
};

inline constexpr std::size_t unlimited_width = 1'000'000;

// Tables of cases and headlines are laid out to fit `width` columns where they can be.
Outline outline_of(const Report& report, std::size_t width = unlimited_width);
Outline outline_of(const Diff& diff, std::size_t width);
Outline outline_of(const Bisection& bisection, std::size_t width);
Outline outline_of(const History& history);

// Parts of those, for the formats that take cases one by one.

// The headline and the summary alone.
Outline opening_of(const Report& report);
Outline opening_of(const Diff& diff, std::size_t width = unlimited_width);
Outline opening_of(const Bisection& bisection, std::size_t width = unlimited_width);
Outline opening_of(const History& history);

// The sections that follow a diff's opening.
void add_cases(Outline& outline, const Diff& diff);

Section findings_section(const Report& report);
Section environment_section(const std::vector<Change>& changes);
Section steps_section(const Bisection& bisection);
Section notes_section(const std::vector<std::string>& notes);

// Why it failed or was skipped, its notes, and what could not be measured.
std::vector<Line> details_of(const Case& measured);
// Its reason, changed parameters and notes, around the lines of its causes.
std::vector<Line> details_of(const CaseDiff& compared, const std::vector<Line>& causes);
// Its changes of level, a jump in its last run, and its failure.
std::vector<Line> details_of(const CaseHistory& series, const History& history);

// "recently slower", "failed", "lost", "removed", "unresolved", "unconfirmed", "changed" or
// "steady"
const char* trend_of(const CaseHistory& series);
// The first and the last value that it has.
std::pair<std::optional<double>, std::optional<double>> ends_of(const CaseHistory& series);

}  // namespace slowdiff
