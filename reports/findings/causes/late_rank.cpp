#include "reports/findings/causes/late_rank.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reports/findings/causes/time_change.hpp"
#include "reports/stats/descriptive.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

constexpr double least_waiting_share = 0.05;  // of a step

double collective_seconds(const RankActivity& rank) {
  return rank.communication_seconds + rank.waiting_seconds;
}

double mean_of(const std::vector<RankActivity>& ranks, double RankActivity::* figure) {
  double sum = 0;
  for (const RankActivity& rank : ranks) sum += rank.*figure;
  return sum / static_cast<double>(ranks.size());
}

// Collectives are left out, since a late rank spends less in them for that very reason.
void add_what_it_did(Finding& found, const GpuActivity& before, const GpuActivity& after,
                     TracedChange change) {
  if (before.calls == 0 || after.calls == 0) return;
  change.decided = change.counts_idle = true;
  change.counts_collectives = false;
  const std::vector<Finding> own = TraceComparison(before, after, change).findings();
  if (own.empty()) return;
  found.message += ": " + own.front().message;
  found.source = own.front().source;
  found.subject = own.front().subject;
  for (const char* key : {"name", "operator", "shapes", "launch", "module"}) {
    if (const Value* value = own.front().evidence.find(key)) found.with(key, *value);
  }
}

void add_split(Finding& found, const GpuActivity& base, const GpuActivity& head) {
  for (const auto& [key, figure] :
       {std::pair{"communication_seconds", &RankActivity::communication_seconds},
        {"waiting_seconds", &RankActivity::waiting_seconds}}) {
    found.with_sides(key, mean_of(base.ranks, figure), mean_of(head.ranks, figure));
  }
}

double median_without(std::vector<double> values, std::size_t index) {
  values.erase(values.begin() + static_cast<std::ptrdiff_t>(index));
  return median(values);
}

}  // namespace

std::vector<Finding> rank_causes(const GpuActivity& base, const GpuActivity& head,
                                 const TracedChange& change) {
  const std::size_t count = base.ranks.size();
  if (count < 2 ||
      !std::ranges::equal(base.ranks, head.ranks, {}, &RankActivity::rank, &RankActivity::rank)) {
    return {};
  }
  // Ranks that already waited hide a delay from the least durations. So each rank is compared with
  // itself: the late one spends more outside collectives, and the others more inside them.
  const double sign = change.added_seconds > 0 ? 1 : -1, seconds = std::abs(change.added_seconds);
  std::vector<double> inside, outside, lateness;
  for (std::size_t i = 0; i < count; ++i) {
    const RankActivity &before = base.ranks[i], &after = head.ranks[i];
    inside.push_back(sign * (collective_seconds(after) - collective_seconds(before)));
    outside.push_back(sign * (after.step_seconds - before.step_seconds) - inside.back());
  }
  for (std::size_t i = 0; i < count; ++i) {
    lateness.push_back(
        std::max(outside[i] - median_without(outside, i), median_without(inside, i) - inside[i]));
  }
  const double step_seconds = mean_of(base.ranks, &RankActivity::step_seconds);
  const double least =
      std::max(telling_share * seconds, change.decided ? 0 : negligible_share * step_seconds);

  std::vector<Finding> findings;
  const std::size_t late = std::ranges::max_element(lateness) - lateness.begin();
  if (lateness[late] >= least) {
    const std::uint64_t rank = head.ranks[late].rank;
    Finding found{FindingKind::gpu_collective,
                  fmt::format(fmt::runtime(sign > 0 ? "rank {} is late, and the others wait for it"
                                                    : "rank {} keeps the others waiting less"),
                              rank),
                  std::min(1.0, lateness[late] / seconds)};
    add_split(found.with("cause", "late_rank").with("rank", rank), base, head);
    TracedChange own = change;
    own.added_seconds = sign * std::min(seconds, lateness[late]);
    add_what_it_did(found, base.ranks[late].gpu, head.ranks[late].gpu, own);
    findings.push_back(std::move(found));
  }
  const double before = mean_of(base.ranks, &RankActivity::communication_seconds);
  const double after = mean_of(head.ranks, &RankActivity::communication_seconds);
  if (const double slower = std::min(sign * (after - before), std::ranges::min(inside));
      slower >= least) {
    Finding found{
        FindingKind::gpu_collective,
        fmt::format("communication in collectives: {} per {} on every rank, waiting aside",
                    times_text(before, after), change.unit),
        std::min(1.0, slower / seconds)};
    add_split(found.with("cause", "communication"), base, head);
    findings.push_back(std::move(found));
  }
  std::ranges::stable_sort(findings, std::greater{}, &Finding::share);
  return findings;
}

std::optional<Finding> late_rank(const GpuActivity& run) {
  if (run.ranks.size() < 2) return std::nullopt;
  const auto late = std::ranges::max_element(run.ranks, {}, &RankActivity::awaited_seconds);
  const auto early = std::ranges::max_element(run.ranks, {}, &RankActivity::waiting_seconds);
  if (late->awaited_seconds <= least_waiting_share * late->step_seconds) return std::nullopt;
  const double communication = mean_of(run.ranks, &RankActivity::communication_seconds);
  Finding found{FindingKind::gpu_collective,
                fmt::format("rank {} is late: the others wait {} per step for it, beside {} of "
                            "communication",
                            late->rank, format_seconds(late->awaited_seconds),
                            format_seconds(communication))};
  found.with("rank", late->rank)
      .with("waiting_seconds", late->awaited_seconds)
      .with("communication_seconds", communication);
  if (early == late) return found;
  Finding with_reason = found;
  with_reason.message += fmt::format("; from rank {} to it", early->rank);
  add_what_it_did(with_reason, early->gpu, late->gpu, {.added_seconds = late->awaited_seconds});
  return with_reason.subject.empty() ? found : with_reason;
}

}  // namespace slowdiff
