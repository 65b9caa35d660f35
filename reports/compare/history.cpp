#include "reports/compare/history.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "reports/compare/compare.hpp"
#include "reports/compare/history_changes.hpp"
#include "reports/compare/match.hpp"
#include "reports/stats/metric.hpp"
#include "support/error.hpp"

namespace slowdiff {
namespace {

constexpr double suite_error = 0.05;
constexpr std::size_t recent_runs = 5;
constexpr std::size_t most_changes_named = 4;

// No change is found before it has held for two runs.
bool ends_in_recent_slowdown(const CaseHistory& series, bool lower_is_better) {
  if (series.changes.empty()) return false;
  const auto is_recent = [&](const LevelChange& change) {
    return change.index + recent_runs >= series.values.size();
  };
  // A step and the slope that it leads into are one change.
  double ratio = 1;
  for (const LevelChange& change : series.changes) {
    if (change.index == series.changes.back().index) ratio *= change.ratio;
  }
  return is_recent(series.changes.back()) && (ratio > 1) == lower_is_better;
}

std::string describe(const std::vector<Change>& changes) {
  std::string text;
  for (std::size_t i = 0; i < std::min(changes.size(), most_changes_named); ++i) {
    text += fmt::format("{}{}: {:.60} -> {:.60}", i == 0 ? "" : "; ", changes[i].key,
                        changes[i].base.value_or("absent"), changes[i].head.value_or("absent"));
  }
  if (changes.size() <= most_changes_named) return text;
  return fmt::format("{}; and {} more", text, changes.size() - most_changes_named);
}

std::string why_no_value(const Case& measured, const Metric& metric) {
  if (measured.status != Status::ok) return fmt::format("{}: {}", measured.id, measured.reason);
  return fmt::format("{} has no metric \"{}\"; {}", measured.id, metric.name,
                     suggest(metric.name, metrics_of(measured)));
}

}  // namespace

HistoryBuilder::HistoryBuilder(Metric metric, std::optional<double> threshold)
    : threshold_(threshold) {
  history_.metric = std::move(metric);
  history_.threshold = threshold.value_or(default_threshold);
}

void HistoryBuilder::add(const Report& report, const std::string& file) {
  for (const Case& measured : report.cases) {
    const auto figure =
        measured.status == Status::ok ? estimate(measured, history_.metric) : std::nullopt;
    if (!figure) {
      if (why_no_value_.empty()) why_no_value_ = why_no_value(measured, history_.metric);
      continue;
    }
    auto& values = history_.cases[series_for(measured)].values;
    values.resize(history_.files.size());
    values.emplace_back(figure->median);
    alike_.add(report, measured, history_.metric, history_.files.size());
  }
  one_case_per_file_ = one_case_per_file_ && report.cases.size() <= 1;
  environment_changes_.push_back(
      history_.files.empty() ? std::vector<Change>()
                             : changed_environment(latest_environment_, report.environment));
  latest_environment_ = report.environment;
  history_.files.push_back(file);
}

std::size_t HistoryBuilder::series_for(const Case& measured) {
  const auto [place, is_new] = places_.try_emplace(measured.id, history_.cases.size());
  if (is_new) history_.cases.push_back({.id = measured.id});
  thresholds_.resize(history_.cases.size());
  thresholds_[place->second] = threshold_.value_or(measured.threshold.value_or(default_threshold));
  return place->second;
}

// As in a diff, files of one case each are compared whatever their ids, such as commands that name
// a build folder. But ids that recur are separate series, given file by file.
void HistoryBuilder::join_lone_cases() {
  if (!one_case_per_file_ || history_.cases.size() < 2) return;
  CaseHistory joined{.id = history_.cases.back().id};
  for (const CaseHistory& series : history_.cases) {
    const auto own = series.values.begin() + std::min(joined.values.size(), series.values.size());
    if (std::any_of(series.values.begin(), own, [](auto value) { return value.has_value(); }))
      return;
    joined.values.insert(joined.values.end(), own, series.values.end());
  }
  history_.cases = {std::move(joined)};
  thresholds_ = {thresholds_.back()};
  history_.notes.emplace_back(
      "Each file has one case, so they form one series although ids differ.");
}

History HistoryBuilder::finish() && {
  if (history_.cases.empty()) {
    throw InputError("nothing to compare: " +
                     (why_no_value_.empty() ? "the files hold no case" : why_no_value_));
  }
  alike_.restate(history_);
  join_lone_cases();
  const double error_rate = suite_error / static_cast<double>(history_.cases.size());
  for (std::size_t i = 0; i < history_.cases.size(); ++i) {
    CaseHistory& series = history_.cases[i];
    series.values.resize(history_.files.size());
    series.changes = find_level_changes(series.values, thresholds_[i], error_rate);
    series.recent_slowdown = ends_in_recent_slowdown(series, history_.metric.lower_is_better);
  }
  add_notes();
  return std::move(history_);
}

void HistoryBuilder::add_notes() {
  if (history_.files.size() < 4) {
    history_.notes.emplace_back(
        "A change needs two runs on each side of it; to compare two files, use `slowdiff diff`.");
  }
  std::set<std::size_t> steps;
  for (const CaseHistory& series : history_.cases) {
    for (const LevelChange& change : series.changes) {
      if (!change.until) steps.insert(change.index);
    }
  }
  for (const std::size_t file : steps) {
    if (environment_changes_[file].empty()) continue;
    history_.notes.push_back(fmt::format("The environment also changed at {}: {}",
                                         history_.files[file],
                                         describe(environment_changes_[file])));
  }
}

bool fails_gate(const History& history) {
  return std::any_of(history.cases.begin(), history.cases.end(),
                     [](const CaseHistory& series) { return series.recent_slowdown; });
}

}  // namespace slowdiff
