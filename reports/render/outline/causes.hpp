#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/model/diff.hpp"
#include "reports/render/outline/table.hpp"

namespace slowdiff {

// A finding of a diff, as a reader meets it.
struct ShownCause {
  const Finding* finding = nullptr;
  std::optional<int> percent;
  bool is_nested = false;  // its time is within that of a cause above it
  bool is_folded = false;  // it says of the first cause's time what that one already tells
};

std::vector<ShownCause> causes_of(const CaseDiff& compared);

// "changed code", "GPU copy"
std::string kind_in_words(const Finding& found);

// Its message, in which the line of code that it quotes is whole.
std::string whole_message(const Finding& found);

// Equal for the findings of different cases that blame the same thing.
std::string identity_of(const Finding& found);

// "changed code at src/a.c:12", in `width` columns if that can be done.
std::string cause_in_brief(const Finding& found, std::size_t width);

// The web page that shows its source, with nothing in it that a format could take for markup.
std::optional<Hyperlink> link_to(const Finding& found, const Diff& diff);

// A line for each, with its hunk under it, and one line for all that are folded.
std::vector<Line> cause_lines(const std::vector<ShownCause>& causes, const Diff& diff);

}  // namespace slowdiff
