#include "reports/render/outline/trace_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "reports/model/trace_names.hpp"
#include "reports/render/outline/wording.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

Table totals_table(const char* title, const std::vector<NamedTotal>& totals, std::size_t most) {
  Table table{{{title},
               {"count", Align::right},
               {"size", Align::unit},
               {"self", Align::unit},
               {"time", Align::unit}}};
  table.cuts_names = true;
  for (const NamedTotal& total : totals) {
    if (table.rows.size() == most) break;
    table.rows.push_back({{{total.name},
                           {total.count > 0 ? std::to_string(total.count) : ""},
                           {total.bytes > 0 ? format_bytes(static_cast<double>(total.bytes)) : ""},
                           {total.self_seconds > 0 ? format_seconds(total.self_seconds) : ""},
                           {format_seconds(total.seconds)}}});
  }
  if (totals.size() > most) {
    table.columns[0].title += fmt::format(" (top {} of {})", most, totals.size());
  }
  drop_empty_columns(table);
  return table;
}

std::vector<Line> total_lines(const GpuActivity& gpu) {
  std::vector<Line> lines;
  const auto add = [&](const char* lead, std::string text) {
    lines.push_back({std::move(text), Tone::quiet, lead});
  };
  if (gpu.span_seconds > 0) {
    std::string calls = gpu.calls > 1 ? fmt::format("{} calls or steps", gpu.calls) : "";
    if (!gpu.ranks.empty()) calls += fmt::format(", summed over {} ranks", gpu.ranks.size());
    add("span", join({format_seconds(gpu.span_seconds), calls}, " in "));
  }
  if (!gpu.has_device_events) {
    add("GPU", "no work was recorded");
    return lines;
  }
  if (gpu.span_seconds > 0) {
    add("busy", fmt::format("{} ({}), idle {}", format_seconds(gpu.busy_seconds),
                            format_percent(gpu.busy_seconds / gpu.span_seconds),
                            format_seconds(gpu.idle_seconds)));
  }
  add("kernels", fmt::format("{} in {}", gpu.kernel_count, format_seconds(gpu.kernel_seconds)));
  add("copies", fmt::format("{} in {}, moving {}", gpu.copy_count, format_seconds(gpu.copy_seconds),
                            format_bytes(static_cast<double>(gpu.copy_bytes))));
  if (gpu.memset_count > 0) {
    add("memsets", fmt::format("{} in {}", gpu.memset_count, format_seconds(gpu.memset_seconds)));
  }
  if (gpu.invalid_count > 0) {
    add("invalid", counted(gpu.invalid_count, "event") + " with impossible times, left out");
  }
  return lines;
}

// Those that the others wait for come first.
Table ranks_table(const std::vector<RankActivity>& ranks, std::size_t most) {
  std::vector<const RankActivity*> order;
  for (const RankActivity& rank : ranks) order.push_back(&rank);
  std::ranges::stable_sort(order, std::greater{}, &RankActivity::awaited_seconds);
  order.resize(std::min(order.size(), most));
  Table table{{{"rank, per step"}}};
  for (const char* title : {"time", "communicates", "waits", "is waited for"}) {
    table.columns.push_back({title, Align::unit});
  }
  for (const RankActivity* rank : order) {
    Row& row = table.rows.emplace_back(Row{{{std::to_string(rank->rank)}}});
    for (const double seconds : {rank->step_seconds, rank->communication_seconds,
                                 rank->waiting_seconds, rank->awaited_seconds}) {
      row.cells.push_back({format_seconds(seconds)});
    }
  }
  return table;
}

Table changes_table(std::string title, const std::string& counted_as,
                    std::vector<PairedTotal> totals, std::size_t most) {
  if (totals.size() > most) title += fmt::format(" (top {} of {})", most, totals.size());
  totals.resize(std::min(totals.size(), most));
  Table table{{{std::move(title)},
               {"base " + counted_as, Align::right},
               {"head " + counted_as, Align::right},
               {"base", Align::unit},
               {"head", Align::unit},
               {"change", Align::unit}}};
  for (const PairedTotal& total : totals) {
    const double change = total.change();
    table.rows.push_back({{{total.name},
                           {format_count(total.count[0])},
                           {format_count(total.count[1])},
                           {format_seconds(total.seconds[0])},
                           {format_seconds(total.seconds[1])},
                           {(change < 0 ? "-" : "+") + format_seconds(std::abs(change))}}});
  }
  return table;
}

// By all of their time, the first would be the wrappers of one another.
std::vector<NamedTotal> by_own_time(std::vector<NamedTotal> ranges) {
  std::ranges::stable_sort(ranges, std::greater{}, [](const NamedTotal& range) {
    return range.name == other_names ? -1 : range.self_seconds;
  });
  return ranges;
}

}  // namespace

Section gpu_section(const GpuActivity& gpu, std::size_t most) {
  Section section{gpu.has_device_events ? "GPU activity" : "Trace", Tone::strong, total_lines(gpu)};
  for (const std::string& reason : gpu.incomplete) {
    section.lines.push_back({reason, Tone::warning, "incomplete"});
  }
  Table kernels = totals_table("kernel", gpu.kernels, most);
  for (Row& row : kernels.rows) row.cells[0].text = short_kernel_name(row.cells[0].text);
  section.tables = {ranks_table(gpu.ranks, most),
                    totals_table("operator", operator_totals(gpu), most),
                    std::move(kernels),
                    totals_table("copy", gpu.copies, most),
                    totals_table("host waited in", gpu.syncs, most),
                    totals_table("GPU idle during", gpu.idle, most),
                    totals_table("host range", by_own_time(gpu.ranges), most)};
  return section;
}

std::vector<PairedTotal> paired_totals(const std::array<std::vector<NamedTotal>, 2>& totals,
                                       std::array<std::uint64_t, 2> calls,
                                       double NamedTotal::* time) {
  std::map<std::string, PairedTotal> by_name;
  for (const int side : {0, 1}) {
    const auto steps = static_cast<double>(std::max<std::uint64_t>(calls[side], 1));
    for (const NamedTotal& total : totals[side]) {
      if (total.name == other_names) continue;
      const std::string name = matching_name(total.name);
      PairedTotal& paired = by_name.try_emplace(name, PairedTotal{name}).first->second;
      paired.seconds[side] += total.*time / steps;
      paired.count[side] += static_cast<double>(total.count) / steps;
    }
  }
  std::vector<PairedTotal> order;
  for (auto& [name, paired] : by_name) order.push_back(std::move(paired));
  std::ranges::stable_sort(order, std::greater{},
                           [](const PairedTotal& paired) { return std::abs(paired.change()); });
  return order;
}

Section operators_section(const GpuActivity& base, const GpuActivity& head, std::size_t most) {
  const std::array totals{operator_totals(base), operator_totals(head)};
  if (totals[0].empty() || totals[1].empty()) return {};
  const bool on_gpu = head.has_device_events;
  return {
      .title = fmt::format("{} by operator, per call or step", on_gpu ? "GPU time" : "Own time"),
      .tables = {changes_table(
          "operator", on_gpu ? "launches" : "calls",
          paired_totals(totals, {base.calls, head.calls}, &NamedTotal::seconds), most)}};
}

Section own_time_section(const GpuActivity& base, const GpuActivity& head, std::size_t most) {
  if (!head.has_device_events && !operator_totals(head).empty()) return {};
  std::vector<PairedTotal> totals = paired_totals(
      {base.ranges, head.ranges}, {base.calls, head.calls}, &NamedTotal::self_seconds);
  std::erase_if(totals,
                [](const PairedTotal& total) { return total.seconds == std::array{0.0, 0.0}; });
  return {.title = "Own time on the host, per call or step",
          .tables = {changes_table("operator or range", "calls", std::move(totals), most)}};
}

}  // namespace slowdiff
