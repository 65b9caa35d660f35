#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/compare/basis.hpp"
#include "reports/model/diff.hpp"

namespace slowdiff {

// The two sides of a case, restated where needed so that their figures mean the same.
class AlikeCases {
 public:
  struct Source {
    const Report& report;
    const Case& measured;
  };

  // All must outlive it, and both cases must have the metric.
  AlikeCases(Source base, Source head, const Metric& metric);

  const Case& base() const { return base_.current(); }
  const Case& head() const { return head_.current(); }

  // Says what was restated, and withdraws a verdict that may come from a difference that remains.
  void qualify(CaseDiff& diff) const;

 private:
  struct Side {
    const Report& report;
    const Case& original;
    const char* name;
    Basis basis;
    std::optional<Case> restated;

    const Case& current() const { return restated ? *restated : original; }
    Case& edit() { return restated ? *restated : restated.emplace(original); }
  };

  void match_timing(const Side& lacking, Side& other);
  void match_statistic(const Side& lacking, Side& other);
  void match_scale();
  void match_peaks(const Side& lacking, Side& other);
  void hide_unrelated_cpu_time(Side& side) const;
  void doubt_scale(CaseDiff& diff) const;
  void doubt_trace(const Side& side, const Side& other, Verdict flattering, CaseDiff& diff) const;

  const Metric& metric_;
  Side base_, head_;
  std::vector<std::string> notes_;
};

// Why the file does not tell a figure that the harness does report; absent in any other case.
std::optional<std::string> why_unknown(const Report& report, const Case& measured,
                                       const Metric& metric);

// Whether a case that is stored as skipped was stopped by an error.
bool was_stopped_by_error(const Report& report, const Case& measured);

}  // namespace slowdiff
