#include "reports/compare/history.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_set>
#include <utility>

#include "reports/compare/alike_cases.hpp"
#include "reports/compare/direction.hpp"
#include "reports/compare/exact_verdict.hpp"
#include "reports/compare/match.hpp"
#include "reports/compare/metric_rules.hpp"
#include "reports/model/masked_ids.hpp"
#include "reports/model/tools.hpp"
#include "reports/stats/metric.hpp"
#include "support/error.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t most_changes_named = 4;

bool has_values(const CaseHistory& series) {
  return std::ranges::any_of(series.values, [](auto value) { return value.has_value(); });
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

HistoryBuilder::HistoryBuilder(const CompareOptions& options)
    : HistoryBuilder(options, options.metric) {
  for (const Metric& metric : options.others) others_.push_back({options, metric});
}

HistoryBuilder::HistoryBuilder(const CompareOptions& options, const Metric& metric)
    : options_(options) {
  history_.metric = metric;
  history_.threshold = rule_for(options, metric, {}, {}).threshold;
}

void HistoryBuilder::rename(const std::string& earlier_id, const Case& measured) {
  if (!places_.contains(earlier_id)) return;
  const std::size_t place = places_.extract(earlier_id).mapped();
  places_[measured.id] = place;
  alike_.rename(earlier_id, measured.id);
  history_.cases[place].id = measured.id;
  history_.cases[place].named_by_harness = measured.named_by_harness;
}

void HistoryBuilder::match_masks(Report& report) {
  const auto is_known = [&](const Case& measured) { return places_.contains(measured.id); };
  if (places_.empty() || std::ranges::all_of(report.cases, is_known)) return;
  std::set<std::string_view> ids;
  for (const CaseHistory& series : history_.cases) ids.insert(series.id);
  for (const SameCase& same : same_but_for_masks(std::move(ids), report.cases)) {
    Case& measured = report.cases[same.later_index];
    const std::string earlier_id(same.earlier_id);
    measured.id = same.id;
    rename(earlier_id, measured);
    for (HistoryBuilder& other : others_) other.rename(earlier_id, measured);
  }
}

void HistoryBuilder::add(const Report& report, const std::string& file) {
  for (HistoryBuilder& other : others_) other.add(report, file);
  is_exact_ = is_exact_ || tool_of(report).reads_device_code;
  const bool is_optional = history_.metric.name != options_.metric.name && !options_.names_metrics;
  for (const Case& measured : report.cases) {
    if (is_optional && (lacks_own_memory(measured) || !estimate(measured, history_.metric)))
      continue;
    const auto place = places_.find(measured.id);
    std::optional<Metric> own_metric;
    if (place != places_.end() && has_values(history_.cases[place->second])) {
      own_metric = history_.cases[place->second].metric;
    } else if (const auto untimed =
                   metrics_in_place_of_time(measured, history_.metric, options_.lower_is_better);
               !untimed.empty()) {
      own_metric = untimed.front();
    }
    const Metric& metric = own_metric ? *own_metric : history_.metric;
    const auto figure = measured.status == Status::ok ? estimate(measured, metric) : std::nullopt;
    // A time of zero is a failure to measure.
    const bool has_lost_its_time = figure && metric.is(Metric::Kind::wall) && figure->median <= 0 &&
                                   place != places_.end() &&
                                   !std::ranges::all_of(history_.cases[place->second].values,
                                                        [](auto value) { return value <= 0.0; });
    if (figure && !has_lost_its_time) {
      CaseHistory& series = series_for(measured);
      restart_if_counted_otherwise(measured, metric, file, series);
      series.values.back() = figure->median;
      series.metric = own_metric;
      series.failure.reset();
      alike_.add(report, measured, metric, history_.files.size());
    } else if (has_failed(report, measured)) {
      std::optional<LatestFailure>& failure = series_for(measured).failure;
      failure = {failure ? failure->index : history_.files.size(), measured.reason};
    } else {
      pass_over(measured);
    }
  }
  one_case_per_file_ = one_case_per_file_ && report.cases.size() <= 1;
  mark_missing_cases(report);
  environment_changes_.push_back(
      history_.files.empty() ? std::vector<Change>()
                             : changed_environment(latest_environment_, report.environment));
  latest_environment_ = report.environment;
  history_.files.push_back(file);
}

void HistoryBuilder::restart_if_counted_otherwise(const Case& measured, const Metric& metric,
                                                  const std::string& file, CaseHistory& series) {
  if (!metric.is_count()) return;
  const auto found = measured.instruments.find(metric.name);
  const std::string instrument = found != measured.instruments.end() ? found->second : "";
  const auto [latest, is_new] = instruments_.try_emplace(measured.id, instrument);
  if (std::exchange(latest->second, instrument) == instrument) return;
  std::ranges::fill(series.values, std::nullopt);
  const std::string note =
      fmt::format("The counts before {} are by another instrument, and are left out.", file);
  if (std::ranges::count(history_.notes, note) == 0) history_.notes.push_back(note);
}

// Those that have news follow the series of the first metric.
void HistoryBuilder::add_other_metrics() {
  for (HistoryBuilder& builder : others_) {
    if (!options_.names_metrics && std::ranges::none_of(builder.history_.cases, has_values))
      continue;
    History other = std::move(builder).finish();
    for (CaseHistory& series : other.cases) {
      if (!options_.names_metrics) series.lost = false;
      series.removed = false;
      if (is_exact_ && !options_.names_metrics) series.recent_slowdown = false;
      series.failure.reset();
      if (series.changes.empty() && !series.unconfirmed && !series.lost) continue;
      series.metric = other.metric;
      series.is_beside_the_first = true;
      history_.cases.push_back(std::move(series));
    }
  }
}

// As in a diff, a harness's error is a failure where the case ran before.
bool HistoryBuilder::has_failed(const Report& report, const Case& measured) const {
  return measured.status == Status::failed ||
         (places_.contains(measured.id) && was_stopped_by_error(report, measured));
}

void HistoryBuilder::pass_over(const Case& measured) {
  if (why_no_value_.empty()) why_no_value_ = why_no_value(measured, history_.metric);
  if (measured.status != Status::ok) return;
  lacks_metric_ = true;
  const auto place = places_.find(measured.id);
  if (place != places_.end()) history_.cases[place->second].failure.reset();
}

// Its values then reach to the file that is being added.
CaseHistory& HistoryBuilder::series_for(const Case& measured) {
  const auto [place, is_new] = places_.try_emplace(measured.id, history_.cases.size());
  if (is_new) {
    history_.cases.push_back({.id = measured.id, .named_by_harness = measured.named_by_harness});
  }
  thresholds_.resize(history_.cases.size());
  CaseHistory& series = history_.cases[place->second];
  const auto first =
      std::ranges::find_if(series.values, [](auto value) { return value.has_value(); });
  thresholds_[place->second] = rule_for(options_, history_.metric, measured, measured)
                                   .threshold_at(first != series.values.end() ? **first : 0);
  series.values.resize(history_.files.size() + 1);
  return series;
}

// Those that the file before had a value for, and this one has not.
void HistoryBuilder::mark_missing_cases(const Report& report) {
  const std::size_t file = history_.files.size();
  std::unordered_set<std::string_view> listed;
  for (const Case& measured : report.cases) listed.insert(measured.id);
  // Files of one case each may take turns.
  const auto had_a_turn = [&](const Case& measured) {
    const auto place = places_.find(measured.id);
    return place != places_.end() &&
           std::ranges::count_if(history_.cases[place->second].values,
                                 [](auto value) { return value.has_value(); }) > 1;
  };
  const bool takes_turns = one_case_per_file_ && std::ranges::any_of(report.cases, had_a_turn);
  for (CaseHistory& series : history_.cases) {
    const bool went = file > 0 && series.values.size() == file && series.values.back().has_value();
    series.lost = went && (report.partial || listed.contains(series.id));
    series.removed = went && !series.lost && !takes_turns;
  }
}

// As in a diff, files of one case each are compared whatever their ids, such as commands that name
// a build folder, unless a harness named them. But ids that recur are separate series, given file
// by file.
void HistoryBuilder::join_lone_cases() {
  if (!one_case_per_file_ || history_.cases.size() < 2) return;
  if (std::ranges::all_of(history_.cases, &CaseHistory::named_by_harness)) return;
  CaseHistory joined = history_.cases.back();
  joined.values.clear();
  joined.failure.reset();
  for (const CaseHistory& series : history_.cases) {
    const auto own = series.values.begin() + std::min(joined.values.size(), series.values.size());
    if (std::any_of(series.values.begin(), own, [](auto value) { return value.has_value(); }))
      return;
    if (series.failure && series.failure->index < joined.values.size()) return;
    joined.values.insert(joined.values.end(), own, series.values.end());
    if (joined.failure && series.failure && !has_values(series)) {
      joined.failure->reason = series.failure->reason;
    } else {
      joined.failure = series.failure;
    }
  }
  history_.cases = {std::move(joined)};
  thresholds_ = {thresholds_.back()};
  history_.notes.emplace_back(
      "Each file has one case, so they form one series although ids differ.");
}

History HistoryBuilder::finish() && {
  const bool is_wrong_metric = lacks_metric_ && std::ranges::none_of(history_.cases, has_values);
  if (history_.cases.empty() || is_wrong_metric) {
    throw InputError("nothing to compare: " +
                     (why_no_value_.empty() ? "the files hold no case" : why_no_value_));
  }
  alike_.restate(history_);
  join_lone_cases();
  const std::size_t measured_cases = std::ranges::count_if(history_.cases, has_values);
  for (std::size_t i = 0; i < history_.cases.size(); ++i) {
    CaseHistory& series = history_.cases[i];
    const bool has_left_the_suite = series.values.size() + recent_runs <= history_.files.size();
    if (has_left_the_suite) series.failure.reset();
    series.values.resize(history_.files.size());
    judge(series, {thresholds_[i], series.metric.value_or(history_.metric).lower_is_better,
                   measured_cases});
  }
  std::erase_if(history_.cases, [&](const CaseHistory& series) {
    return measured_cases > 0 && !series.failure && !has_values(series);
  });
  add_notes();
  add_other_metrics();
  return std::move(history_);
}

void HistoryBuilder::judge(CaseHistory& series, const HistoryRule& rule) const {
  const Metric& metric = series.metric ? *series.metric : history_.metric;
  if (is_exact_) return find_exact_changes(series, metric, rule.threshold);
  find_changes(series, rule);
  if (metric.has_direction) return;
  CaseHistory reversed{.values = series.values};
  find_changes(reversed, {rule.threshold, !rule.lower_is_better, rule.cases_in_suite});
  if (series.changes.empty() && !series.unconfirmed && !reversed.unconfirmed) return;
  throw InputError(fmt::format("{} changed, but {}", series.id, direction_request(metric)));
}

void HistoryBuilder::add_notes() {
  if (history_.files.size() < 4 && !is_exact_) {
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

}  // namespace slowdiff
