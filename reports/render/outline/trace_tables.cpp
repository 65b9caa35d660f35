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
                    totals_table("host range", gpu.ranges, most)};
  return section;
}

Section operators_section(const GpuActivity& base, const GpuActivity& head, std::size_t most) {
  struct Sides {
    std::string name;
    std::array<double, 2> seconds{}, count{};
    double change() const { return seconds[1] - seconds[0]; }
  };
  std::map<std::string, Sides> by_name;
  for (const int side : {0, 1}) {
    const GpuActivity& gpu = side == 0 ? base : head;
    const std::vector<NamedTotal> totals = operator_totals(gpu);
    if (totals.empty()) return {};
    const auto calls = static_cast<double>(std::max<std::uint64_t>(gpu.calls, 1));
    for (const NamedTotal& total : totals) {
      Sides& sides = by_name.try_emplace(total.name, Sides{total.name}).first->second;
      sides.seconds[side] = total.seconds / calls;
      sides.count[side] = static_cast<double>(total.count) / calls;
    }
  }
  std::vector<Sides> order;
  for (auto& [name, sides] : by_name) order.push_back(std::move(sides));
  std::ranges::stable_sort(order, std::greater{},
                           [](const Sides& sides) { return std::abs(sides.change()); });
  Table table{{{order.size() > most ? fmt::format("operator (top {} of {})", most, order.size())
                                    : "operator"},
               {head.has_device_events ? "base launches" : "base calls", Align::right},
               {head.has_device_events ? "head launches" : "head calls", Align::right},
               {"base", Align::unit},
               {"head", Align::unit},
               {"change", Align::unit}}};
  order.resize(std::min(order.size(), most));
  for (const Sides& sides : order) {
    const double change = sides.change();
    table.rows.push_back({{{sides.name},
                           {format_count(sides.count[0])},
                           {format_count(sides.count[1])},
                           {format_seconds(sides.seconds[0])},
                           {format_seconds(sides.seconds[1])},
                           {(change < 0 ? "-" : "+") + format_seconds(std::abs(change))}}});
  }
  return {
      fmt::format("{} by operator, per call or step", head.has_device_events ? "GPU time" : "Time"),
      Tone::strong,
      {},
      {std::move(table)}};
}

}  // namespace slowdiff
