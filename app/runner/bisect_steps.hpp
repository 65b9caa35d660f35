#pragma once

#include "app/runner/paired_run.hpp"

// What a bisection makes of a comparison, whether of commits or of environments.
namespace slowdiff {

// How many times worse the head is; infinite if it timed out.
double worsening(const CaseDiff& compared, const PairedResult& result);

// The case that got worst by any gated metric, a time-out included, with the figures of that
// metric.
std::optional<CaseDiff> slowest_case(const PairedResult& result);

// For the search: it compares only the metric of `slowest`, at a threshold between the ends.
CompareOptions options_to_follow(const CaseDiff& slowest, const PairedResult& ends,
                                 CompareOptions options);

std::string why_ends_do_not_differ(const Diff& diff);

// The outcome, the reason and the ratio, for a comparison of the one case that is followed.
BisectStep step_from(const PairedResult& measured, double threshold);

inline std::string opening_line(const std::string& text) {
  return text.substr(0, text.find('\n'));
}

}  // namespace slowdiff
