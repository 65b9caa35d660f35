#include "reports/compare/safeguards.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reports/compare/late_slowdown.hpp"
#include "reports/compare/load.hpp"
#include "reports/compare/policy.hpp"
#include "reports/compare/verdict.hpp"
#include "reports/stats/descriptive.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

// Mann and Whitney's z, or 0 where the difference is slight. The order of the sides is random, so
// without interference chance alone orders these runs.
double interference_z(const SideEvidence& runs) {
  if (runs.after_itself.empty() || runs.after_other.empty()) return 0;
  const double alone = median(runs.after_itself), in_turn = median(runs.after_other);
  if (in_turn < std::max(policy::least_interference_factor * alone,
                         alone + policy::least_interference_seconds)) {
    return 0;
  }
  double ordered = 0;
  for (const double time : runs.after_itself) {
    ordered += static_cast<double>(
        std::ranges::count_if(runs.after_other, [=](double other) { return other > time; }));
  }
  const auto couples = static_cast<double>(runs.after_itself.size() * runs.after_other.size());
  if (ordered < policy::least_interference_separation * couples) return 0;
  const auto count = static_cast<double>(runs.after_itself.size() + runs.after_other.size());
  return (ordered - couples / 2) / std::sqrt(couples * (count + 1) / 12);
}

// Marks the case as suspect, and keeps its verdict only if the runs after themselves bear it out.
void check_interference(const PairedEvidence& evidence, CaseDiff& diff) {
  if (interference(evidence) != Interference::yes) return;
  diff.suspect = true;
  std::array<double, 2> alone{};
  for (int side = 0; side < 2; ++side) {
    const SideEvidence& runs = evidence.sides[side];
    alone[side] = median(runs.after_itself.empty() ? runs.after_other : runs.after_itself);
    if (interference_z(runs) == 0) continue;
    diff.notes.push_back(fmt::format("the {} takes {} after itself, but {} after the other side",
                                     side == 0 ? "base" : "head", format_seconds(alone[side]),
                                     format_seconds(median(runs.after_other))));
  }
  diff.notes.emplace_back(
      "the sides spoil each other's state, such as a cache or a build folder: give each its own");
  if (diff.verdict == Verdict::slower && alone[1] > (1 + diff.threshold) * alone[0]) return;
  diff.verdict = Verdict::inconclusive;
  diff.unresolved = false;
  diff.reason = "the pairs timed how the sides spoil each other's state";
  diff.budget_needed.reset();
}

void check_run_count(const PairedEvidence& evidence, CaseDiff& diff) {
  const std::uint64_t runs = evidence.samples_per_side;
  if (diff.verdict != Verdict::same || runs >= policy::samples_before_same) return;
  // A run that is slow one time in n goes unseen in 3n runs with a chance of 5%.
  diff.notes.push_back(fmt::format(
      "in {} runs a side, a slow run rarer than 1 in {} may not have shown; raise --budget", runs,
      std::max<std::uint64_t>(runs / 3, 2)));
}

// On a busy machine each hand-over to another thread can cost a time slice, with no more work done.
// A verdict that this would explain becomes inconclusive.
void check_hand_overs(const PairedEvidence& evidence, CaseDiff& diff) {
  if (!is_change(diff.verdict) || evidence.loads.empty() || !is_sensitive_to_load(evidence)) return;
  const double load = mean(evidence.loads);
  if (load < policy::least_busy_load) return;
  const auto& [base, head] = evidence.sides;
  const double sign = diff.verdict == Verdict::slower ? 1 : -1;
  const double extra = std::round(sign * (head.hand_overs - base.hand_overs));
  const double explained = std::min(extra, policy::most_forgiven_hand_overs) *
                           policy::slices_per_hand_over * time_slice_seconds *
                           std::max(1.0, load - 1);
  const double unexplained = std::abs(*diff.head - *diff.base) - explained;
  const double cpu_ratio = median(head.cpu_seconds) / median(base.cpu_seconds);
  const bool cpu_agrees = sign * std::log(cpu_ratio) > std::log1p(diff.threshold);
  if (extra < 1 || cpu_agrees || unexplained > diff.threshold * *diff.base) return;
  diff.verdict = Verdict::inconclusive;
  // A new sleep or lock looks the same.
  diff.unresolved = is_too_bad_to_pass(*diff.head / *diff.base, diff.threshold);
  diff.reason = fmt::format(
      "the machine is busy, and the {} waits for a CPU more often, which can explain the change; "
      "CPU time is {}; measure on a quiet machine, or use --metric cpu",
      sign > 0 ? "head" : "base", format_change(cpu_ratio));
}

constexpr std::array safeguards{check_interference, check_run_count, check_hand_overs,
                                check_long_pairs};

}  // namespace

void apply_safeguards(const PairedEvidence& evidence, CaseDiff& diff) {
  for (const auto check : safeguards) check(evidence, diff);
}

Interference interference(const PairedEvidence& evidence) {
  const double base = interference_z(evidence.sides[0]), head = interference_z(evidence.sides[1]);
  const double z = std::max({base, head, (base + head) / std::sqrt(2.0)});
  if (z >= policy::least_interference_z) return Interference::yes;
  return z > 0 ? Interference::perhaps : Interference::no;
}

bool is_sensitive_to_load(const PairedEvidence& evidence) {
  const auto& [base, head] = evidence.sides;
  return !evidence.works_on_one_thread && std::abs(head.hand_overs - base.hand_overs) >= 0.5;
}

}  // namespace slowdiff
