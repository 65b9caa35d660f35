#include "reports/render/outline/case_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "reports/model/trace_names.hpp"
#include "reports/render/outline/wording.hpp"
#include "reports/stats/metric.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t top_kernels = 2;
constexpr std::size_t kernel_name_width = 48;

Cell time_cell(std::optional<double> seconds) {
  return {format_metric(seconds, "wall")};
}

Cell median_cell(const Case& measured, const std::optional<Estimate>& time) {
  if (!time) return {};
  if (is_unsettled(measured)) return {"~" + format_seconds(time->median), Tone::warning};
  return {format_seconds(time->median), Tone::strong};
}

Cell ratio_cell(std::optional<double> ratio) {
  return {format_times(ratio), ratio > 1 ? Tone::plain : Tone::good};
}

std::vector<Line> kernel_lines(const GpuActivity& gpu) {
  std::vector<Line> lines;
  const auto calls = static_cast<double>(std::max<std::uint64_t>(gpu.calls, 1));
  for (const NamedTotal& kernel : gpu.kernels) {
    if (lines.size() == top_kernels) break;
    lines.push_back(
        {fmt::format("kernel {}, {}× {}", format_seconds(kernel.seconds / calls),
                     format_count(static_cast<double>(kernel.count) / calls),
                     shorten(printable(short_kernel_name(kernel.name)), kernel_name_width)),
         Tone::quiet});
  }
  return lines;
}

// For each case, the place of its value of `key` among the values, in order of appearance.
std::vector<std::size_t> value_ranks(const Cases& cases, const std::string& key) {
  std::unordered_map<std::string, std::size_t> places;
  std::vector<std::size_t> ranks;
  for (const Case* measured : cases) {
    ranks.push_back(places.try_emplace(param_text(*measured, key), places.size()).first->second);
  }
  return ranks;
}

bool tell_apart(const Cases& cases, const std::vector<std::string>& keys) {
  std::unordered_map<std::string, int> seen;
  return !keys.empty() && std::all_of(cases.begin(), cases.end(), [&](const Case* measured) {
    return ++seen[settings_of(*measured, keys)] == 1;
  });
}

Table with_param_columns(Table table, const Cases& cases, const std::vector<std::string>& keys) {
  table.columns.erase(table.columns.begin());
  for (Row& row : table.rows) row.cells.erase(row.cells.begin());
  for (auto key = keys.rbegin(); key != keys.rend(); ++key) {
    table.columns.insert(table.columns.begin(), {*key});
    for (std::size_t i = 0; i < cases.size(); ++i) {
      std::vector<Cell>& cells = table.rows[i].cells;
      cells.insert(cells.begin(), {param_text(*cases[i], *key)});
    }
  }
  return table;
}

void group_rows(Table& table, const Cases& cases, const std::vector<std::string>& keys) {
  std::vector<std::size_t> order(cases.size());
  std::iota(order.begin(), order.end(), 0);
  for (auto key = keys.rbegin(); key != keys.rend(); ++key) {
    const std::vector<std::size_t> ranks = value_ranks(cases, *key);
    std::stable_sort(order.begin(), order.end(),
                     [&](auto a, auto b) { return ranks[a] < ranks[b]; });
  }
  std::vector<Row> rows;
  std::string heading;
  for (const std::size_t i : order) {
    Row& row = rows.emplace_back(std::move(table.rows[i]));
    const std::string settings = settings_of(*cases[i], keys);
    if (settings != heading) row.heading = settings.empty() ? "otherwise:" : settings + ":";
    heading = settings;
  }
  table.rows = std::move(rows);
}

// The parameter with the fewest values makes the fewest headings.
std::vector<std::string>::iterator best_heading(const Cases& cases,
                                                std::vector<std::string>& keys) {
  std::vector<std::size_t> costs;
  for (const std::string& key : keys) {
    const std::vector<std::size_t> ranks = value_ranks(cases, key);
    const std::size_t values = *std::max_element(ranks.begin(), ranks.end());
    // Variants stay side by side.
    costs.push_back(sets_work(cases, key) ? values : values + cases.size());
  }
  return keys.begin() + (std::min_element(costs.begin(), costs.end()) - costs.begin());
}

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
                           time_cell(total.seconds)}});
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
    const std::string calls = gpu.calls > 1 ? fmt::format("{} calls or steps", gpu.calls) : "";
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

}  // namespace

Table timing_table(const Cases& cases, const std::vector<std::optional<double>>& ratios) {
  const Rate rate = main_rate(cases);
  Table table{{{"case"},
               {"median", Align::unit},
               {"±", Align::right},
               {"first", Align::unit},
               {"CPU", Align::unit},
               {"GPU", Align::unit},
               {"memory", Align::unit},
               {rate.title, Align::unit},
               {"ratio", Align::right}}};
  for (const Case* measured : cases) {
    const std::optional<Estimate> time = wall_time(*measured);
    table.rows.push_back(
        {{{measured->id},
          median_cell(*measured, time),
          {format_margin(time), Tone::quiet},
          time_cell(first_call(*measured)),
          time_cell(figure_of(*measured, "cpu")),
          has_gpu_timing(*measured) ? Cell{} : time_cell(figure_of(*measured, "gpu")),
          {format_metric(figure_of(*measured, "memory"), "memory")},
          {format_rate(figure_of(*measured, rate.metric))},
          ratio_cell(ratios[table.rows.size()])}});
  }
  drop_empty_columns(table);
  return table;
}

bool has_gpu_timing(const Case& measured) {
  return !measured.processes.empty() && !measured.processes[0].launch_samples.empty();
}

Table gpu_timing_table(const Cases& cases) {
  Table table{{{"on the GPU"}}};
  for (const char* title : {"context", "handle", "1st run", "launch", "wall", "device"}) {
    table.columns.push_back({title, Align::unit});
  }
  table.columns.insert(table.columns.begin() + 1, {"cold", Align::unit});
  for (const Case* measured : cases) {
    table.rows.push_back({{{measured->id},
                           time_cell(cold_total(*measured)),
                           time_cell(cold_cost(*measured, "context")),
                           time_cell(cold_cost(*measured, "handle")),
                           time_cell(cold_cost(*measured, "first_launch")),
                           time_cell(figure_of(*measured, "launch")),
                           median_cell(*measured, wall_time(*measured)),
                           time_cell(figure_of(*measured, "gpu"))}});
    if (measured->gpu) table.rows.back().details = kernel_lines(*measured->gpu);
  }
  drop_empty_columns(table);
  return table;
}

Table fitted(Table table, const Cases& cases, std::vector<std::string> keys, std::size_t width) {
  if (natural_width(table) <= width || !tell_apart(cases, keys)) return table;
  std::vector<std::string> heading_keys;
  Table named = with_param_columns(table, cases, keys);
  while (keys.size() > 1 && natural_width(named) > width) {
    const auto key = best_heading(cases, keys);
    heading_keys.push_back(*key);
    keys.erase(key);
    named = with_param_columns(table, cases, keys);
  }
  group_rows(named, cases, heading_keys);
  return named;
}

Section gpu_section(const GpuActivity& gpu, std::size_t most) {
  Section section{gpu.has_device_events ? "GPU activity" : "Trace", Tone::strong, total_lines(gpu)};
  for (const std::string& reason : gpu.incomplete) {
    section.lines.push_back({reason, Tone::warning, "incomplete"});
  }
  Table kernels = totals_table("kernel", gpu.kernels, most);
  for (Row& row : kernels.rows) row.cells[0].text = short_kernel_name(row.cells[0].text);
  section.tables = {std::move(kernels), totals_table("copy", gpu.copies, most),
                    totals_table("host waited in", gpu.syncs, most),
                    totals_table("GPU idle during", gpu.idle, most),
                    totals_table("host range", gpu.ranges, most)};
  return section;
}

}  // namespace slowdiff
