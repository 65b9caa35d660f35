#include "reports/render/outline/wording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstring>

#include "support/text.hpp"

namespace slowdiff {

std::string format_metric(std::optional<double> value, const Metric& metric) {
  return value ? metric.format(*value) : "";
}

std::string format_rate(std::optional<double> per_second) {
  if (!per_second) return "";
  const double thousands = *per_second / 1000;
  if (thousands < 1 || thousands >= 99.95) return format_count(*per_second);
  return fmt::format("{:.{}f} k", thousands, thousands < 9.995 ? 2 : 1);
}

std::string format_percent(std::optional<double> fraction) {
  if (!fraction || !std::isfinite(*fraction)) return "";
  const double percent = *fraction * 100;
  if (std::abs(percent) >= 10) return fmt::format("{:.0f}%", percent);
  return fmt::format("{:.2g}%", percent);
}

std::string format_ratio(std::optional<double> ratio) {
  return ratio ? format_change(*ratio) : "";
}

std::string describe_level_change(double ratio) {
  if (std::isinf(ratio)) return "from 0";
  return ratio == 0 ? "to 0" : format_change(ratio);
}

std::string describe_interval(const CaseDiff& compared) {
  if (!compared.interval) return "";
  const auto [low, high] = *compared.interval;
  const double like = compared.ratio.value_or(high);
  return format_change_like(low, like) + " to " + format_change_like(high, like);
}

std::string format_times(std::optional<double> ratio) {
  if (!ratio) return "";
  return fmt::format("{:.{}f}×", *ratio, *ratio < 9.995 ? 2 : *ratio < 99.95 ? 1 : 0);
}

std::optional<double> margin_of(const std::optional<Estimate>& estimate) {
  if (!estimate || !estimate->interval || estimate->median <= 0) return std::nullopt;
  const auto [low, high] = *estimate->interval;
  return std::max(high - estimate->median, estimate->median - low) / estimate->median;
}

std::string format_margin(const std::optional<Estimate>& estimate) {
  const std::optional<double> margin = margin_of(estimate);
  if (!margin) return "";
  const double percent = 100 * *margin;
  if (percent < 0.05) return "<0.1%";
  if (!(percent < 1000)) return ">999%";
  return fmt::format("±{:.{}f}%", percent, percent < 9.95 ? 1 : 0);
}

std::string capitalised(std::string words) {
  if (!words.empty()) words[0] = static_cast<char>(std::toupper(words[0] & 0xff));
  return words;
}

std::string describe_change(const Change& change) {
  return change.base.value_or("(none)") + " → " + change.head.value_or("(none)");
}

std::string describe_ratio(const CaseDiff& compared) {
  return compared.base && compared.head && !compared.ratio ? "no ratio"
                                                           : format_ratio(compared.ratio);
}

std::string describe_figures(const CaseDiff& compared, const Metric& metric) {
  const std::string sides =
      join({format_metric(compared.base, metric), format_metric(compared.head, metric)}, " → ");
  const std::string interval = compared.interval ? " (" + describe_interval(compared) + ")" : "";
  return join({sides, describe_ratio(compared)}, ", ") + interval;
}

std::string describe_counts(const std::vector<std::pair<std::size_t, std::string>>& counts) {
  std::vector<std::string> parts;
  for (const auto& [count, name] : counts) {
    if (count > 0) parts.push_back(fmt::format("{} {}", count, name));
  }
  return parts.empty() ? "no cases" : join(parts, ", ");
}

std::string describe_shards(const std::vector<Shard>& shards) {
  if (shards.empty()) return "";
  if (shards.size() > 1) return "merged from " + counted(shards.size(), "shard");
  return fmt::format("shard {} of {}", shards[0].index, shards[0].count);
}

std::vector<Line> reason_lines(std::string_view reason) {
  constexpr std::size_t most_output_lines = 15;
  while (reason.ends_with('\n')) reason.remove_suffix(1);
  const std::vector<std::string_view> parts = split(reason, '\n');
  std::vector<Line> lines;
  if (!parts.front().empty()) lines.push_back({std::string(parts.front())});
  if (parts.size() == 1) return lines;
  const char* start = parts[parts.size() - std::min(parts.size() - 1, most_output_lines)].data();
  lines.push_back({.text = {start, reason.data() + reason.size()}, .verbatim = true});
  return lines;
}

Tone tone_of(Verdict verdict) {
  if (verdict == Verdict::slower || verdict == Verdict::failed) return Tone::bad;
  if (verdict == Verdict::faster) return Tone::good;
  return verdict == Verdict::inconclusive ? Tone::warning : Tone::plain;
}

std::optional<Line> stand_in_warning(const std::string& gpu_name) {
  if (strcasestr(gpu_name.c_str(), "stand-in") == nullptr) return std::nullopt;
  return Line{
      "Not a real GPU: the GPU cases ran on a stand-in for CUDA, which uses the CPU. "
      "Their figures say nothing about any GPU.",
      Tone::warning};
}

}  // namespace slowdiff
