#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "reports/render/outline/outline.hpp"
#include "reports/render/outline/wording.hpp"
#include "reports/stats/descriptive.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t sparkline_width = 24;
constexpr const char* recently_slower = "recently slower";
constexpr const char* failed = "failed";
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

Row row_of(const CaseHistory& series, const History& history) {
  const auto [first, last] = ends_of(series);
  return {{{series.id, series.recent_slowdown || series.failure ? Tone::strong : Tone::plain},
           {format_metric(first, history.metric)},
           {sparkline(series, history.threshold)},
           {format_metric(last, history.metric)}},
          details_of(series, history)};
}

std::size_t count_of(const History& history, std::string_view trend) {
  return std::count_if(history.cases.begin(), history.cases.end(),
                       [&](const CaseHistory& series) { return trend_of(series) == trend; });
}

Section section_of(const History& history, std::string_view trend, const char* title) {
  Table table{{{"case"}, {"first", Align::unit}, {"trend"}, {"last", Align::unit}}};
  for (const CaseHistory& series : history.cases) {
    if (trend_of(series) == trend) table.rows.push_back(row_of(series, history));
  }
  return {fmt::format("{} ({})", title, table.rows.size()),
          trend == recently_slower || trend == failed ? Tone::bad : Tone::strong,
          {},
          {std::move(table)},
          trend == steady};
}

}  // namespace

const char* trend_of(const CaseHistory& series) {
  if (series.recent_slowdown) return recently_slower;
  if (series.failure) return failed;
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
  const std::size_t slower = count_of(history, recently_slower);
  const std::size_t failures = count_of(history, failed);
  const std::string counts = describe_counts({{slower, recently_slower},
                                              {failures, failed},
                                              {count_of(history, unconfirmed), unconfirmed},
                                              {count_of(history, changed), changed},
                                              {count_of(history, steady), steady}});
  Outline outline{{fmt::format("History of {}: {}", counted(history.files.size(), "run"), counts),
                   slower + failures > 0 ? Tone::bad : Tone::strong}};
  outline.summary.push_back(
      {fmt::format("{}, threshold {}; runs count from 0", history.metric.description(),
                   format_percent(history.threshold)),
       Tone::quiet});
  return outline;
}

std::vector<Line> details_of(const CaseHistory& series, const History& history) {
  const auto is_worse = [&](const LevelChange& change) {
    return (change.ratio > 1) == history.metric.lower_is_better;
  };
  std::vector<Line> lines;
  for (const LevelChange& change : series.changes) {
    const std::string start = name_run(history, change.index);
    const std::string when = change.until ? fmt::format("by creep from {} to {}", start,
                                                        name_run(history, *change.until))
                                          : "from " + start;
    lines.push_back({(is_worse(change) ? "slower " : "faster ") + when,
                     is_worse(change) ? Tone::bad : Tone::good, format_change(change.ratio)});
  }
  if (const auto& jump = series.unconfirmed) {
    lines.push_back(
        {fmt::format("{} in {}; unconfirmed until another run agrees",
                     is_worse(*jump) ? "slower" : "faster", name_run(history, jump->index)),
         Tone::warning, format_change(jump->ratio)});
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
  outline.add(section_of(history, failed, "Failed"));
  outline.add(section_of(history, unconfirmed, "Unconfirmed"));
  outline.add(section_of(history, changed, "Changed"));
  outline.add(section_of(history, steady, "Steady"));
  outline.add(notes_section(history.notes));
  return outline;
}

}  // namespace slowdiff
