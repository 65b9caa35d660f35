#include "reports/model/metric_rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "reports/model/names.hpp"

namespace slowdiff {
namespace {

// A first call is a call too, so it is news only if it has moved further than the others.
bool only_follows(const CaseDiff& other, const CaseDiff& own, const Metric& own_metric) {
  if (!other.metric->is(Metric::Kind::first_call) || !own_metric.is_clock() || !own.base)
    return false;
  const double moved = *other.head - *other.base, own_move = *own.head - *own.base;
  return moved * own_move > 0 && std::abs(moved) < 3 * std::abs(own_move);
}

std::string note_on(const CaseDiff& other) {
  const Metric& metric = *other.metric;
  return fmt::format("{}: {} -> {}, {}{}", metric.words(), metric.format(*other.base),
                     metric.format(*other.head),
                     other.ratio ? format_change(*other.ratio) + ", " : "",
                     state_of(other) + (other.is_gated ? "" : " (not gated)"));
}

}  // namespace

bool stands_apart(const CaseDiff& other) {
  return other.is_gated && (is_change(other.verdict) || is_unmeasured(other));
}

bool has_rows_to_add(const Diff& diff) {
  return std::ranges::any_of(diff.cases, [](const CaseDiff& one) {
    return std::ranges::any_of(one.metrics, stands_apart);
  });
}

Diff with_a_row_per_metric(Diff diff) {
  std::vector<CaseDiff> rows;
  rows.reserve(diff.cases.size());
  for (CaseDiff& compared : diff.cases) {
    std::vector<CaseDiff> others = std::exchange(compared.metrics, {});
    for (const CaseDiff& other : others) {
      if (stands_apart(other) || !other.base || !other.head) continue;
      if (other.is_asked_for ||
          (is_change(other.verdict) && !only_follows(other, compared, diff.metric))) {
        compared.notes.push_back(note_on(other));
      }
    }
    if (!compared.metric && diff.metric.traits.grown != nullptr) {
      compared.metric = diff.metric;
      compared.is_asked_for = true;
    }
    const std::string id = compared.id;
    const bool accepted = compared.accepted;
    rows.push_back(std::move(compared));
    for (CaseDiff& other : others) {
      if (!stands_apart(other)) continue;
      other.id = fmt::format("{} ({})", id, other.metric->words());
      other.is_asked_for = true;
      other.accepted = accepted;
      rows.push_back(std::move(other));
    }
  }
  diff.cases = std::move(rows);
  return diff;
}

History with_named_metrics(History history) {
  for (CaseHistory& series : history.cases) {
    if (series.is_beside_the_first && series.metric)
      series.id += " (" + series.metric->words() + ")";
    if (!series.metric && history.metric.traits.grown != nullptr) {
      series.metric = history.metric;
      series.is_beside_the_first = true;
    }
  }
  return history;
}

}  // namespace slowdiff
