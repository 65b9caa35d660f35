#pragma once

#include "app/runner/paired_run.hpp"

// What a bisection makes of a comparison, whether of commits or of environments.
namespace slowdiff {

// How many times worse the head is; infinite if it timed out.
double worsening(const CaseDiff& compared, const PairedResult& result);

// The case that slowed most, a time-out included; null if none did.
const CaseDiff* slowest_case(const PairedResult& result);

std::string why_ends_do_not_differ(const Diff& diff);

// A candidate is slow if it is nearer to the bad end than to the good one, which is quicker to
// decide than a threshold that may lie close to either.
double halfway_threshold(double ends_worsening);

// The outcome, the reason and the ratio, for a comparison of the one case that is followed.
BisectStep step_from(const PairedResult& measured, double threshold);

inline std::string opening_line(const std::string& text) {
  return text.substr(0, text.find('\n'));
}

}  // namespace slowdiff
