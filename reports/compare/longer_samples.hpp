#pragma once

#include <span>

#include "reports/model/diff.hpp"

namespace slowdiff {

enum class LongerSamples { agree, disagree, undecided };

// Whether the ratios of a few pairs with longer samples bear out what short samples gave.
LongerSamples compare_longer_samples(const CaseDiff& judged, std::span<const double> ratios);

}  // namespace slowdiff
