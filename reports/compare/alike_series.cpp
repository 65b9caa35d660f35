#include "reports/compare/alike_series.hpp"

#include "reports/model/tools.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace slowdiff {
namespace {

void note_once(std::vector<std::string>& notes, std::string note) {
  if (std::ranges::count(notes, note) == 0) notes.push_back(std::move(note));
}

}  // namespace

void AlikeSeries::add(const Report& report, const Case& measured, const Metric& metric,
                      std::size_t file) {
  const bool is_traced = is_from_trace(measured, metric);
  if (tool_of(report).is_ours && !is_traced) return;
  readings_[measured.id].push_back(
      {.mean = mean_of(measured, metric).value_or(SampleSummary{}).mean,
       .file = static_cast<std::uint32_t>(file),
       .basis = basis_of(report, measured, metric),
       .lost_records = is_traced && !measured.gpu->incomplete.empty(),
       .has_gpu_records = is_traced && measured.gpu->has_device_events});
}

void AlikeSeries::rename(const std::string& id, const std::string& new_id) {
  if (auto node = readings_.extract(id)) readings_[new_id] = std::move(node.mapped());
}

void AlikeSeries::restate(History& history) const {
  for (CaseHistory& series : history.cases) {
    const auto found = readings_.find(series.id);
    if (found == readings_.end()) continue;
    match_bases(found->second, series, history.notes);
    drop_lower_bounds(found->second, series, history);
  }
}

void AlikeSeries::match_bases(const std::vector<Reading>& readings, CaseHistory& series,
                              std::vector<std::string>& notes) {
  const Basis& latest = readings.back().basis;
  const bool by_mean =
      std::ranges::any_of(readings, [](const Reading& reading) { return reading.basis.is_mean; });
  for (const Reading& reading : readings) {
    std::optional<double>& value = series.values[reading.file];
    if (reading.basis.timing != latest.timing) {
      value.reset();
      note_once(notes, fmt::format("Runs that give {} are left out where the latest gives {}.",
                                   describe(reading.basis.timing), describe(latest.timing)));
      continue;
    }
    if (by_mean && !reading.basis.is_mean) {
      value = reading.mean;
      note_once(notes, "Where some runs keep no median, means are compared.");
    }
    if (value && reading.basis.scale && latest.scale && reading.basis.scale != latest.scale) {
      *value *= *reading.basis.scale / *latest.scale;
      note_once(notes,
                "Google Benchmark's versions count threads differently, so earlier runs are scaled "
                "to match the latest.");
    }
  }
}

// The true value of an incomplete trace is at least its own, which so can show only a rise.
void AlikeSeries::drop_lower_bounds(const std::vector<Reading>& readings, CaseHistory& series,
                                    History& history) {
  const bool uses_gpu = std::ranges::any_of(readings, &Reading::has_gpu_records);
  std::optional<double> last_whole;
  for (const Reading& reading : readings) {
    std::optional<double>& value = series.values[reading.file];
    if (!value) continue;
    if (!reading.lost_records && reading.has_gpu_records == uses_gpu) {
      last_whole = value;
    } else if (!last_whole || *value < *last_whole) {
      value.reset();
      series.lost = reading.file + 1 == history.files.size() || series.lost;
      note_once(history.notes, fmt::format("A trace in {} is incomplete, so it is left out.",
                                           history.files[reading.file]));
    }
  }
}

}  // namespace slowdiff
