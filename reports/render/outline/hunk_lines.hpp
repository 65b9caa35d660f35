#pragma once

#include <string>
#include <vector>

#include "reports/model/finding.hpp"

namespace slowdiff {

struct HunkLine {
  char mark = ' ';  // '+', '-', ' ', or '@' for a header
  int number = 0;   // in the base if it was removed, and else in the head
  std::string text;
  bool is_blamed = false;

  bool is_changed() const { return mark == '+' || mark == '-'; }
};

// The hunk in a finding's evidence, with spaces for its tabs. Empty if it has none.
std::vector<HunkLine> hunk_lines(const Finding& found);

// As a unified diff.
std::string whole_hunk(const std::vector<HunkLine>& lines);
// Only what was added and removed, without the indentation that those lines share.
std::string changes_of(const std::vector<HunkLine>& lines);

}  // namespace slowdiff
