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

// Only where it was sampled: the details give what the one traced pass saw.
Cell kernel_time_cell(const Case& measured) {
  return samples_of(measured, "kernel").empty() ? Cell{} : time_cell(figure_of(measured, "kernel"));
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

}  // namespace

Table timing_table(const Cases& cases, const std::vector<std::optional<double>>& ratios) {
  const Rate rate = main_rate(cases);
  Table table{{{"case"},
               {"median", Align::unit},
               {"±", Align::right},
               {"first", Align::unit},
               {"CPU", Align::unit},
               {"GPU", Align::unit},
               {"kernel", Align::unit},
               {"memory", Align::unit},
               {"instructions", Align::right},
               {"allocations", Align::right},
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
          has_gpu_timing(*measured) || measured->scenario == trace_scenario
              ? Cell{}
              : kernel_time_cell(*measured),
          {format_metric(figure_of(*measured, "memory"), "memory")},
          {format_metric(figure_of(*measured, "instructions"), "instructions")},
          {format_metric(figure_of(*measured, "allocations"), "allocations")},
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
  for (const char* title : {"context", "handle", "1st run", "launch", "wall", "device", "kernel"}) {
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
                           time_cell(figure_of(*measured, "gpu")),
                           kernel_time_cell(*measured)}});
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

}  // namespace slowdiff
