#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "reports/render/outline/outline.hpp"
#include "reports/render/outline/wording.hpp"
#include "reports/stats/descriptive.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t sparkline_width = 24;
constexpr const char* recently_slower = "recently slower";
constexpr const char* failed = "failed";
constexpr const char* lost = "lost";
constexpr const char* removed = "removed";
constexpr const char* unresolved = "unresolved";
constexpr const char* unconfirmed = "unconfirmed";
constexpr const char* changed = "changed";
constexpr const char* steady = "steady";

// Where there are more runs than bars, a bar is the median of its runs.
std::vector<std::optional<double>> bars_of(const std::vector<std::optional<double>>& values) {
  const std::size_t count = std::min(values.size(), sparkline_width);
  std::vector<std::vector<double>> runs(count);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] && std::isfinite(*values[i]))
      runs[i * count / values.size()].push_back(*values[i]);
  }
  std::vector<std::optional<double>> bars;
  for (const std::vector<double>& group : runs) {
    bars.push_back(group.empty() ? std::nullopt : std::optional(median(group)));
  }
  return bars;
}

// Spans at least a few thresholds, so that noise looks flat.
std::string sparkline(const CaseHistory& series, double threshold) {
  constexpr std::array blocks{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const std::vector<std::optional<double>> bars = bars_of(series.values);
  double low = HUGE_VAL, high = -HUGE_VAL;
  for (const std::optional<double>& bar : bars) {
    low = std::min(low, bar.value_or(low));
    high = std::max(high, bar.value_or(high));
  }
  const double span = std::max(high - low, 4 * threshold * std::abs(low));
  std::string line;
  for (const std::optional<double>& bar : bars) {
    const double height = bar && span > 0 && std::isfinite(span) ? (*bar - low) / span : 0;
    line += bar ? blocks[std::lround(height * (blocks.size() - 1))] : "·";
  }
  return line;
}

std::string name_run(const History& history, std::size_t index) {
  if (index >= history.files.size()) return fmt::format("run {}", index);
  return fmt::format("run {} ({})", index, history.files[index]);
}

bool fails_the_gate(std::string_view trend) {
  return trend != unconfirmed && trend != changed && trend != steady;
}

Row row_of(const CaseHistory& series, const History& history) {
  const auto [first, last] = ends_of(series);
  const Metric& metric = series.metric ? *series.metric : history.metric;
  return {{{series.id, fails_the_gate(trend_of(series)) ? Tone::strong : Tone::plain},
           {format_metric(first, metric)},
           {sparkline(series, history.threshold)},
           {format_metric(last, metric)}},
          details_of(series, history)};
}

std::size_t count_of(const History& history, std::string_view trend) {
  return std::count_if(history.cases.begin(), history.cases.end(),
                       [&](const CaseHistory& series) { return trend_of(series) == trend; });
}

// Those that stand for "recently slower" with a metric that is no time, such as "more memory".
std::set<std::string> other_recent_trends(const History& history) {
  std::set<std::string> trends;
  for (const CaseHistory& series : history.cases) {
    if (series.recent_slowdown) trends.insert(trend_of(series));
  }
  trends.erase(recently_slower);
  return trends;
}

Section section_of(const History& history, std::string_view trend, std::string_view title) {
  Table table{{{"case"}, {"first", Align::unit}, {"trend"}, {"last", Align::unit}}};
  for (const CaseHistory& series : history.cases) {
    if (trend_of(series) == trend) table.rows.push_back(row_of(series, history));
  }
  return {fmt::format("{} ({})", title, table.rows.size()),
          fails_the_gate(trend) ? Tone::bad : Tone::strong,
          {},
          {std::move(table)},
          trend == steady};
}

}  // namespace

const char* trend_of(const CaseHistory& series) {
  if (series.recent_slowdown)
    return series.metric && series.metric->traits.grown != nullptr ? series.metric->worse()
                                                                   : recently_slower;
  if (series.failure) return failed;
  if (series.lost) return lost;
  if (series.removed) return removed;
  if (series.unresolved) return unresolved;
  if (series.unconfirmed) return unconfirmed;
  return series.changes.empty() ? steady : changed;
}

std::pair<std::optional<double>, std::optional<double>> ends_of(const CaseHistory& series) {
  std::optional<double> first, last;
  for (const std::optional<double>& value : series.values) {
    if (!first) first = value;
    if (value) last = value;
  }
  return {first, last};
}

Outline opening_of(const History& history) {
  std::vector<std::pair<std::size_t, std::string>> counts;
  Tone tone = Tone::strong;
  std::vector<std::string> trends{recently_slower};
  std::ranges::copy(other_recent_trends(history), std::back_inserter(trends));
  trends.insert(trends.end(), {failed, lost, removed, unresolved, unconfirmed, changed, steady});
  for (const std::string& trend : trends) {
    counts.emplace_back(count_of(history, trend), trend);
    if (counts.back().first > 0 && fails_the_gate(trend)) tone = Tone::bad;
  }
  Outline outline{{fmt::format("History of {}: {}", counted(history.files.size(), "run"),
                               describe_counts(counts)),
                   tone}};
  outline.summary.push_back(
      {fmt::format("{}, threshold {}; runs count from 0", history.metric.description(),
                   format_percent(history.threshold)),
       Tone::quiet});
  return outline;
}

std::vector<Line> details_of(const CaseHistory& series, const History& history) {
  const Metric& metric = series.metric ? *series.metric : history.metric;
  const auto is_worse = [&](const LevelChange& change) {
    return metric.worsening(change.ratio) > 1;
  };
  std::vector<Line> lines;
  if (series.metric && !series.is_beside_the_first) {
    lines.push_back({"it has no time, so " + metric.description() + " is gated", Tone::quiet});
  }
  for (const LevelChange& change : series.changes) {
    const std::string start = name_run(history, change.index);
    const std::string when = change.until ? fmt::format("by creep from {} to {}", start,
                                                        name_run(history, *change.until))
                                          : "from " + start;
    lines.push_back({std::string(is_worse(change) ? metric.worse() : metric.better()) + " " + when,
                     is_worse(change) ? Tone::bad : Tone::good,
                     describe_level_change(change.ratio)});
  }
  if (const auto& jump = series.unconfirmed) {
    lines.push_back({fmt::format("{} {} {}; unconfirmed until another run agrees",
                                 is_worse(*jump) ? metric.worse() : metric.better(),
                                 jump->index + 1 < history.files.size() ? "from" : "in",
                                 name_run(history, jump->index)),
                     Tone::warning, describe_level_change(jump->ratio)});
  }
  if ((series.lost || series.removed) && !history.files.empty()) {
    lines.push_back({"not measured in " + name_run(history, history.files.size() - 1), Tone::bad});
  }
  if (const auto& failure = series.failure) {
    lines.push_back({"failed since " + name_run(history, failure->index), Tone::bad});
    for (Line& line : reason_lines(failure->reason)) lines.push_back(std::move(line));
  }
  return lines;
}

Outline outline_of(const History& history) {
  Outline outline = opening_of(history);
  outline.add(section_of(history, recently_slower, "Recently slower"));
  for (const std::string& trend : other_recent_trends(history))
    outline.add(section_of(history, trend, "Recently " + trend));
  outline.add(section_of(history, failed, "Failed"));
  outline.add(section_of(history, lost, "Lost: the last run has no figure for these"));
  outline.add(section_of(history, removed, "Removed: the last run lacks these"));
  outline.add(section_of(history, unresolved, "Unresolved: undecided, and may be much worse"));
  outline.add(section_of(history, unconfirmed, "Unconfirmed"));
  outline.add(section_of(history, changed, "Changed"));
  outline.add(section_of(history, steady, "Steady"));
  outline.add(notes_section(history.notes));
  return outline;
}

}  // namespace slowdiff
