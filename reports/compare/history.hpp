#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "reports/compare/alike_series.hpp"
#include "reports/compare/compare.hpp"
#include "reports/compare/history_changes.hpp"
#include "reports/model/history.hpp"

namespace slowdiff {

// Takes reports one at a time, oldest first, and keeps one figure per case of each.
class HistoryBuilder {
 public:
  explicit HistoryBuilder(const CompareOptions& options);

  // Before `add`: a series goes on where only the masks in its id have changed.
  void match_masks(Report& report);
  void add(const Report& report, const std::string& file);
  // Throws InputError if no case has the metric, or a change has no known direction.
  History finish() &&;

 private:
  HistoryBuilder(const CompareOptions& options, const Metric& metric);

  void rename(const std::string& earlier_id, const Case& measured);
  void restart_if_counted_otherwise(const Case& measured, const Metric& metric,
                                    const std::string& file, CaseHistory& series);
  void add_other_metrics();
  bool has_failed(const Report& report, const Case& measured) const;
  void pass_over(const Case& measured);
  CaseHistory& series_for(const Case& measured);
  void mark_missing_cases(const Report& report);
  void join_lone_cases();
  void judge(CaseHistory& series, const HistoryRule& rule) const;
  void add_notes();

  History history_;
  std::vector<HistoryBuilder> others_;  // one for each metric besides the first
  std::unordered_map<std::string, std::string> instruments_;  // the latest, by case
  AlikeSeries alike_;
  CompareOptions options_;
  std::unordered_map<std::string, std::size_t> places_;
  std::vector<double> thresholds_;  // per case
  bool one_case_per_file_ = true;
  bool is_exact_ = false;      // its figures are those of machine code
  bool lacks_metric_ = false;  // in some case that ran
  std::string why_no_value_;
  Environment latest_environment_;
  std::vector<std::vector<Change>> environment_changes_;  // per file
};

}  // namespace slowdiff
