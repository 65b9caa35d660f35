#include "reports/compare/paired_doubts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reports/compare/load.hpp"
#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

// Cold processor caches and the scheduler's order cost less than either of these.
constexpr double least_spoilt_factor = 1.3;
constexpr double least_spoilt_seconds = 0.005;
constexpr double least_separation = 0.9;  // of all couples of runs; noise may swap a few
constexpr double least_sure_z = 3.3;      // a chance of 1 in 2,000

constexpr double least_busy_load = 1.15;
// The thread that gets the work waits for a CPU, and so does the one that gets the result.
constexpr double slices_per_hand_over = 2;
// Past this many, their cost is the program's own design.
constexpr double most_forgiven_hand_overs = 3;

// Mann and Whitney's z, or 0 where the difference is slight. The coin decides what runs before, so
// without spoiling chance alone orders the runs.
double spoiling_z(const RunsInTurn& runs) {
  if (runs.after_itself.empty() || runs.after_other.empty()) return 0;
  const double alone = median(runs.after_itself), in_turn = median(runs.after_other);
  if (in_turn < std::max(least_spoilt_factor * alone, alone + least_spoilt_seconds)) return 0;
  double ordered = 0;
  for (const double time : runs.after_itself) {
    ordered += static_cast<double>(
        std::ranges::count_if(runs.after_other, [=](double other) { return other > time; }));
  }
  const auto couples = static_cast<double>(runs.after_itself.size() * runs.after_other.size());
  if (ordered < least_separation * couples) return 0;
  const auto count = static_cast<double>(runs.after_itself.size() + runs.after_other.size());
  return (ordered - couples / 2) / std::sqrt(couples * (count + 1) / 12);
}

}  // namespace

Spoiling spoiling(const SidesInTurn& sides) {
  const double base = spoiling_z(sides[0]), head = spoiling_z(sides[1]);
  const double z = std::max({base, head, (base + head) / std::sqrt(2.0)});
  return z >= least_sure_z ? Spoiling::yes : z > 0 ? Spoiling::perhaps : Spoiling::no;
}

void doubt_spoilt_sides(const SidesInTurn& sides, CaseDiff& diff) {
  if (spoiling(sides) != Spoiling::yes) return;
  diff.suspect = true;
  std::array<double, 2> alone{};
  for (int side = 0; side < 2; ++side) {
    const auto& [after_itself, after_other] = sides[side];
    alone[side] = median(after_itself.empty() ? after_other : after_itself);
    if (spoiling_z(sides[side]) == 0) continue;
    diff.notes.push_back(fmt::format("the {} takes {} after itself, but {} after the other side",
                                     side == 0 ? "base" : "head", format_seconds(alone[side]),
                                     format_seconds(median(after_other))));
  }
  diff.notes.emplace_back(
      "the sides spoil each other's state, such as a cache or a build folder: give each its own");
  if (diff.verdict == Verdict::slower && alone[1] > (1 + diff.threshold) * alone[0]) return;
  diff.verdict = Verdict::inconclusive;
  diff.unresolved = false;
  diff.reason = "the pairs timed how the sides spoil each other's state";
  diff.budget_needed.reset();
}

void doubt_hand_overs(const Case& base, const Case& head, double load, CaseDiff& diff) {
  const bool is_change = diff.verdict == Verdict::slower || diff.verdict == Verdict::faster;
  const auto base_cpu = estimate(base, "cpu"), head_cpu = estimate(head, "cpu");
  if (!is_change || load < least_busy_load || !base_cpu || !head_cpu) return;
  if (base.own_clock || head.own_clock) return;
  const double sign = diff.verdict == Verdict::slower ? 1 : -1;
  const double extra = std::round(sign * (hand_overs(head) - hand_overs(base)));
  const double explained = std::min(extra, most_forgiven_hand_overs) * slices_per_hand_over *
                           time_slice_seconds * std::max(1.0, load - 1);
  const double unexplained = std::abs(*diff.head - *diff.base) - explained;
  const bool cpu_agrees =
      sign * std::log(head_cpu->median / base_cpu->median) > std::log1p(diff.threshold);
  if (extra < 1 || cpu_agrees || unexplained > diff.threshold * *diff.base) return;
  diff.verdict = Verdict::inconclusive;
  diff.reason = fmt::format(
      "the machine is busy, and the {} waits for a CPU more often, which can explain the change; "
      "CPU time is {}; measure on a quiet machine, or use --metric cpu",
      sign > 0 ? "head" : "base", format_change(head_cpu->median / base_cpu->median));
}

}  // namespace slowdiff
