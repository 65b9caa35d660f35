#pragma once

#include <optional>
#include <vector>

#include "reports/model/diff.hpp"

namespace slowdiff {

template <typename Items, typename Convert>
Value list_of(const Items& items, Convert convert) {
  Value list = Value::array();
  for (const auto& item : items) list.push(convert(item));
  return list;
}

// To the precision that a chart can show; null if absent.
Value rounded(std::optional<double> number);
Value rounded(const std::vector<double>& numbers);

// {steps, seconds}
Value course_data(const Course& course);

// A name that is printable and not too long.
std::string label(const std::string& name);

// {stacks: [[frames, base, head]], foldable: [frame]}. Frames of libraries can fold, unless a
// finding names them.
Value flame_data(const CaseDiff& compared);
// The same, with both sides alike.
Value flame_data(const Profile& profile);

// A chart for each numeric parameter and kind of work, with a curve for each variant:
// [{scenario, parameter, settings, curves: [{name, points: [[x, median, low, high]]}], marks}]
Value sweeps_data(const Report& report);

}  // namespace slowdiff
