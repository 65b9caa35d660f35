#include "reports/compare/memory_growth.hpp"

#include <fmt/core.h>

#include <cmath>

#include "reports/compare/policy.hpp"
#include "reports/compare/verdict.hpp"
#include "reports/stats/descriptive.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t stretches = 5;

// Bytes per call from each stretch to the next. A stretch counts at its least, which temporaries
// and garbage do not move.
std::vector<double> slopes_of(const LongPair& pair, int side) {
  const std::vector<double>&held = pair.resident[side], &steps = pair.sides[side].steps;
  std::vector<double> slopes;
  const std::size_t length = held.size() / stretches;
  const auto least = [&](std::size_t at) {
    return std::ranges::min(std::span(held).subspan(at, length));
  };
  for (std::size_t at = held.size() % stretches; at + 2 * length <= held.size(); at += length) {
    slopes.push_back((least(at + length) - least(at)) / (steps[at + length] - steps[at]));
  }
  return slopes;
}

double mean_slope(const LongPair& pair, int side) {
  return pair.resident[side].size() < 2 * stretches ? 0 : mean(slopes_of(pair, side));
}

struct Growth {
  std::vector<const LongPair*> leaking, higher;
  std::vector<double> leaks;
  bool is_leak = false, is_higher = false, may_leak = false, is_open = false;
};

Growth growth_in(const PairedEvidence& evidence, const MetricRule& rule) {
  Growth growth;
  std::size_t large_leaks = 0;
  bool is_large = true;
  double of_bases = 0;
  for (const LongPair& pair : evidence.long_pairs) {
    const auto [base, head] = pair.peaks;
    const double thresholds = base > 0 ? (head / base - 1) / rule.threshold_at(base) : 0;
    if (thresholds > 1) {
      growth.higher.push_back(&pair);
      is_large &= thresholds > policy::large_memory_thresholds;
    }
    const std::optional<double> leak = leak_in(pair);
    if (!leak || (!growth.leaks.empty() && std::abs(std::log2(*leak / growth.leaks[0])) >= 1)) {
      of_bases = std::max(of_bases, mean_slope(pair, 0));
      continue;
    }
    growth.leaking.push_back(&pair);
    growth.leaks.push_back(*leak);
    large_leaks += thresholds > policy::large_memory_thresholds;
  }
  const std::size_t count = evidence.long_pairs.size();
  growth.is_higher = growth.higher.size() >=
                     (is_large ? policy::long_pairs_for_large : policy::long_pairs_for_small);
  // A heap that fragments grows in some processes of a program and not in others. So no base may
  // grow alike, though one head may miss a leak, as when its heap had room to spare.
  const bool may_leak = growth.may_leak =
      !growth.leaks.empty() && count <= growth.leaks.size() + 1 && of_bases < growth.leaks[0] / 2;
  growth.is_leak = may_leak && (large_leaks >= policy::long_pairs_for_large ||
                                growth.leaks.size() >= policy::long_pairs_for_small);
  growth.is_open =
      !growth.is_leak && !growth.is_higher && (may_leak || growth.higher.size() == count);
  return growth;
}

void take_peaks(const std::vector<const LongPair*>& pairs, CaseDiff& diff) {
  std::vector<double> bases, ratios;
  for (const LongPair* pair : pairs) {
    bases.push_back(pair->peaks[0]);
    ratios.push_back(pair->peaks[1] / pair->peaks[0]);
  }
  diff.base = median(bases);
  diff.ratio = median(ratios);
  diff.head = *diff.base * *diff.ratio;
  diff.interval = {std::ranges::min(ratios), std::ranges::max(ratios)};
  diff.resolution = resolution_of(*diff.interval);
  diff.pairs = pairs.size();
  diff.notes.push_back(fmt::format("the peaks are those of {} {}s a side",
                                   format_count(pairs[0]->calls), pairs[0]->unit));
}

}  // namespace

std::optional<double> leak_in(const LongPair& pair) {
  if (pair.resident[1].size() < 2 * stretches || pair.peaks[0] <= 0) return std::nullopt;
  const std::vector<double> slopes = slopes_of(pair, 1);
  const double slope = mean(slopes), of_base = std::max(0.0, mean_slope(pair, 0));
  const double calls =
      std::max(policy::leak_calls, policy::leak_seconds / median(pair.sides[1].seconds));
  const double added = slope - of_base;
  // A cache levels off, and so its last slope falls short.
  const bool is_steady = std::ranges::min(slopes) > policy::least_steady_share * slope;
  if (!is_steady || added < of_base || added * calls < policy::least_memory_bytes ||
      added * pair.calls < policy::least_seen_leak_bytes) {
    return std::nullopt;
  }
  return added;
}

bool memory_needs_another_pair(const PairedEvidence& evidence, const MetricRule& rule,
                               bool has_failed) {
  const Growth growth = growth_in(evidence, rule);
  return growth.is_open && (growth.may_leak || !has_failed);
}

void check_memory_growth(const PairedEvidence& evidence, const MetricRule& rule, CaseDiff& diff) {
  const Growth growth = growth_in(evidence, rule);
  if (!growth.is_leak && (!growth.is_higher || diff.verdict == Verdict::slower)) return;
  diff.verdict = Verdict::slower;
  diff.unresolved = false;
  diff.reason.clear();
  take_peaks(growth.is_leak ? growth.leaking : growth.higher, diff);
  diff.threshold = rule.threshold_at(*diff.base);
  if (!growth.is_leak) return;
  const double bytes = median(growth.leaks);
  Finding found{FindingKind::leak,
                fmt::format("each {} keeps {} more, with no sign of levelling off",
                            growth.leaking[0]->unit, format_bytes(bytes))};
  diff.findings = {found.with("bytes_per_call", bytes)};
}

}  // namespace slowdiff
