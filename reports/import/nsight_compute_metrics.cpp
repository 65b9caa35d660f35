#include "reports/import/nsight_compute_metrics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "reports/model/gpu_counters.hpp"
#include "support/error.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr const char* duration_names[] = {"gpu__time_duration.sum", "Duration"};
// A metric of the section whose advice tells of uncoalesced accesses, if there are any.
constexpr const char* source_section_sign = "Branch Efficiency";

// The first of a counter's rows that a launch has gives its value.
constexpr std::pair<const char*, std::string_view> counter_sources[] = {
    {gpu_counter::cycles, "gpc__cycles_elapsed.max"},
    {gpu_counter::cycles, "Elapsed Cycles"},
    {gpu_counter::multiprocessors, "device__attribute_multiprocessor_count"},
    {gpu_counter::multiprocessors, "launch__sm_count"},
    {gpu_counter::multiprocessors, "# SMs"},
    {gpu_counter::blocks, "launch__grid_size"},
    {gpu_counter::blocks, "Grid Size"},
    {gpu_counter::instructions, "smsp__inst_executed.sum"},
    {gpu_counter::instructions, "Executed Instructions"},
    {gpu_counter::bank_conflicts, "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"},
    {gpu_counter::bank_conflicts,
     "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum+"
     "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_st.sum"},
    {gpu_counter::bank_conflicts, "derived__memory_l1_wavefronts_shared_excessive"},
    {gpu_counter::bank_conflicts, "UncoalescedSharedAccess"},
    {gpu_counter::excess_sectors, "derived__memory_l2_theoretical_sectors_global_excessive"},
    {gpu_counter::excess_sectors, "UncoalescedGlobalAccess"},
    {gpu_counter::sectors,
     "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum+l1tex__t_sectors_pipe_lsu_mem_global_op_st."
     "sum"},
    {gpu_counter::requests,
     "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum+"
     "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum"},
    {gpu_counter::local_requests,
     "l1tex__t_requests_pipe_lsu_mem_local_op_ld.sum+l1tex__t_requests_pipe_lsu_mem_local_op_st."
     "sum"},
    {gpu_counter::local_requests, "derived__local_spilling_requests"},
    {gpu_counter::local_requests, "Local Memory Spilling Requests"},
    {gpu_counter::threads_per_warp, "smsp__thread_inst_executed_per_inst_executed.ratio"},
    {gpu_counter::threads_per_warp, "Avg. Active Threads Per Warp"},
    {gpu_counter::fp64, "sm__pipe_fp64_cycles_active.avg.pct_of_peak_sustained_active"},
    {gpu_counter::fp64, "sm__pipe_fp64_cycles_active.avg.pct_of_peak_sustained_elapsed"},
    {gpu_counter::fp64, "sm__inst_executed_pipe_fp64.avg.pct_of_peak_sustained_active"},
    {gpu_counter::fp64, "HighPipeUtilization"},
    {gpu_counter::fp64, "SOLFPRoofline"},
    {gpu_counter::occupancy, "sm__warps_active.avg.pct_of_peak_sustained_active"},
    {gpu_counter::occupancy, "Achieved Occupancy"},
    {gpu_counter::l1_hits, "l1tex__t_sector_hit_rate.pct"},
    {gpu_counter::l1_hits, "L1/TEX Hit Rate"},
    {gpu_counter::l2_hits, "lts__t_sector_hit_rate.pct"},
    {gpu_counter::l2_hits, "L2 Hit Rate"},
    {gpu_counter::compute_busy, "sm__throughput.avg.pct_of_peak_sustained_elapsed"},
    {gpu_counter::compute_busy, "Compute (SM) Throughput"},
    {gpu_counter::memory_busy, "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed"},
    {gpu_counter::memory_busy, "Memory Throughput"}};

// The number stands between `before` and `after`. One of the two may be empty.
struct Advice {
  std::string_view rule, before, after;
};
constexpr Advice advice_numbers[] = {
    {"UncoalescedSharedAccess", "", " excessive wavefronts"},
    {"UncoalescedGlobalAccess", "", " excessive sectors"},
    {"HighPipeUtilization", "FP64 is the highest-utilized pipeline (", "%"},
    {"SOLFPRoofline", "", "% of its fp64 peak"},
    {"SOLFPRoofline", "", "% of its FP64 peak"}};

// Counts are scaled by thousands, as in "Mbyte".
double scale_of_count(std::string_view unit) {
  constexpr std::string_view prefixes = "KMGT";
  const std::size_t power = unit.size() > 2 ? prefixes.find(unit[0]) : npos;
  double scale = 1;
  for (std::size_t step = 0; power != npos && step <= power; ++step) scale *= 1000;
  return scale;
}

std::optional<double> seconds_in(std::string_view unit) {
  if (is_among(unit, {"ns", "nsecond"})) return 1e-9;
  if (is_among(unit, {"us", "usecond"})) return 1e-6;
  if (is_among(unit, {"ms", "msecond"})) return 1e-3;
  return is_among(unit, {"s", "second"}) ? std::optional(1.0) : std::nullopt;
}

}  // namespace

bool LaunchMetrics::is_wanted(const std::string& metric) {
  static const auto wanted = [] {
    std::set<std::string_view> names{duration_names[0], duration_names[1], source_section_sign};
    for (const auto& [counter, sources] : counter_sources) {
      for (const std::string_view name : split(sources, '+')) names.insert(name);
    }
    return names;
  }();
  return wanted.contains(metric);
}

void LaunchMetrics::add(const std::string& metric, const std::string& unit,
                        const std::string& value) {
  // Two sections have a "Memory Throughput", and the other one is a rate.
  if (is_wanted(metric) && !contains(unit, "/")) metrics_.try_emplace(metric, unit, value);
}

void LaunchMetrics::add_advice(std::string_view rule, std::string_view text) {
  has_advice_ = has_advice_ || !text.empty();
  for (const auto& [name, before, after] : advice_numbers) {
    const std::size_t from = name == rule ? text.find(before) : npos;
    const std::size_t end = from == npos ? npos : text.find(after, from);
    if (end == npos || end == 0) continue;
    const std::size_t start = text.find_last_not_of("0123456789.,", end - 1) + 1;
    add(std::string(rule), "", std::string(text.substr(start, end - start)));
  }
}

bool LaunchMetrics::has_duration() const {
  return std::ranges::any_of(duration_names, [&](auto name) { return metrics_.contains(name); });
}

std::optional<double> LaunchMetrics::seconds(const LocalNumbers& numbers) const {
  for (const char* name : duration_names) {
    const auto found = metrics_.find(name);
    if (found == metrics_.end()) continue;
    const auto& [unit, value] = found->second;
    if (is_among(value, {"nan", "-nan", "n/a", "(!) n/a", "no data"})) return std::nullopt;
    const std::optional<double> amount = numbers.read(value), scale = seconds_in(unit);
    if (amount && scale) return *amount * *scale;
    throw InputError(
        fmt::format("its {} is \"{}\" in the unit \"{}\", which is no time; export it again", name,
                    value, unit));
  }
  return std::nullopt;
}

std::optional<double> LaunchMetrics::sum_of(std::string_view names,
                                            const LocalNumbers& numbers) const {
  std::optional<double> sum;
  for (const std::string_view name : split(names, '+')) {
    const auto found = metrics_.find(name);
    const auto amount = found != metrics_.end() ? numbers.read(found->second.value) : std::nullopt;
    if (!amount) return sum;
    sum = sum.value_or(0) + *amount * scale_of_count(found->second.unit);
  }
  return sum;
}

Figures LaunchMetrics::counters(const LocalNumbers& numbers) const {
  constexpr double most = 1e30;  // so that products of them stay finite
  Figures found;
  for (const auto& [counter, sources] : counter_sources) {
    if (const auto sum = sum_of(sources, numbers); sum && *sum < most)
      found.try_emplace(counter, *sum);
  }
  if (has_advice_ && metrics_.contains(source_section_sign)) {
    found.try_emplace(gpu_counter::bank_conflicts, 0);
    found.try_emplace(gpu_counter::excess_sectors, 0);
  }
  return found;
}

}  // namespace slowdiff
