#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/model/diff.hpp"
#include "reports/render/outline/table.hpp"
#include "support/units.hpp"

namespace slowdiff {

// Each gives "" for a figure that is absent.

// In the metric's own unit: "6.13 ms", "100 MiB", "1.20 M".
std::string format_metric(std::optional<double> value, const Metric& metric);
// "16.0 k", "8.15 G": unlike a count, a rate has no exact digits to keep.
std::string format_rate(std::optional<double> per_second);
// "5%", "0.25%", "120%"
std::string format_percent(std::optional<double> fraction);
// "+4.2%"
std::string format_ratio(std::optional<double> ratio);
// The same, or "from 0" or "to 0"
std::string describe_level_change(double ratio);
// "+3.1% to +5.4%"
std::string describe_interval(const CaseDiff& compared);
// "1.04×"
std::string format_times(std::optional<double> ratio);
// How far the farther end of the interval is from the median, and that as "±4.1%".
std::optional<double> margin_of(const std::optional<Estimate>& estimate);
std::string format_margin(const std::optional<Estimate>& estimate);

// "More memory"
std::string capitalised(std::string words);
// "bulk → per_element"
std::string describe_change(const Change& change);
// "+4.2%", or "no ratio" although both sides were measured.
std::string describe_ratio(const CaseDiff& compared);
// "2.60 µs → 12.9 µs, 4.90× (4.60× to 5.30×)"
std::string describe_figures(const CaseDiff& compared, const Metric& metric);
// "3 ok, 1 failed", without the zeros.
std::string describe_counts(const std::vector<std::pair<std::size_t, std::string>>& counts);
// "shard 2 of 4", "merged from 4 shards"
std::string describe_shards(const std::vector<Shard>& shards);

// The first line as prose, and the end of the rest as a program's output.
std::vector<Line> reason_lines(std::string_view reason);

Tone tone_of(Verdict verdict);

// The warning for figures from a test double of CUDA, if `gpu_name` names one.
std::optional<Line> stand_in_warning(const std::string& gpu_name);

}  // namespace slowdiff
