#include "reports/import/ranks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <tuple>

#include "reports/model/trace_names.hpp"
#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t most_rows = 1000;
// For the lists of all ranks together, so that a report of hundreds stays small.
constexpr std::size_t most_rank_rows = 2000, fewest_rows_a_rank = 30;

constexpr std::array lists{&GpuActivity::kernels, &GpuActivity::copies, &GpuActivity::syncs,
                           &GpuActivity::apis,    &GpuActivity::ranges, &GpuActivity::idle,
                           &GpuActivity::stalls};

GpuActivity* trace_of(Report& report) {
  if (report.cases.size() != 1) return nullptr;
  Case& only = report.cases.front();
  return only.scenario == trace_scenario && only.gpu && only.processes.size() == 1 ? &*only.gpu
                                                                                   : nullptr;
}

std::vector<NamedTotal> added_up(const std::vector<NamedTotal>& totals, std::size_t most) {
  std::map<std::string_view, NamedTotal> by_name;
  for (const NamedTotal& total : totals) {
    NamedTotal& sum = by_name[total.name];
    sum = {total.name, sum.count + total.count, sum.seconds + total.seconds,
           sum.bytes + total.bytes, sum.self_seconds + total.self_seconds};
  }
  std::vector<NamedTotal> sums;
  for (auto& [name, sum] : by_name) sums.push_back(std::move(sum));
  std::ranges::stable_sort(sums, std::greater{}, &NamedTotal::seconds);
  sums.resize(std::min(sums.size(), most));
  return sums;
}

void add_totals(GpuActivity& sum, const GpuActivity& rank) {
  using G = GpuActivity;
  for (const auto count :
       {&G::calls, &G::kernel_count, &G::copy_count, &G::copy_bytes, &G::memset_count,
        &G::runtime_call_count, &G::driver_call_count, &G::dropped_count, &G::invalid_count}) {
    sum.*count += rank.*count;
  }
  for (const auto seconds :
       {&G::span_seconds, &G::kernel_seconds, &G::kernel_union_seconds, &G::copy_seconds,
        &G::memset_seconds, &G::busy_seconds, &G::idle_seconds}) {
    sum.*seconds += rank.*seconds;
  }
  sum.has_device_events |= rank.has_device_events;
  for (const auto list : lists) {
    (sum.*list).insert((sum.*list).end(), (rank.*list).begin(), (rank.*list).end());
    sum.*list = added_up(sum.*list, most_rows);
  }
  sum.work.insert(sum.work.end(), rank.work.begin(), rank.work.end());
  sum.work = merged(std::move(sum.work), most_rows);
  for (const std::string& reason : rank.incomplete) {
    sum.incomplete.push_back(fmt::format("rank {}: {}", *rank.rank, reason));
  }
}

// Ranks launch their collectives in one order, and their clocks need not agree for this.
void split_collectives(std::vector<RankActivity>& ranks) {
  using Key = std::tuple<std::string_view, std::size_t, std::size_t>;  // name, step and turn
  std::map<Key, std::vector<std::pair<double, RankActivity*>>> durations;
  for (RankActivity& rank : ranks) {
    std::map<Key, std::size_t> turns;
    for (const Collective& one : rank.gpu.collectives) {
      durations[{one.name, one.step, turns[{one.name, one.step, 0}]++}].emplace_back(one.seconds,
                                                                                     &rank);
    }
  }
  for (const auto& [key, members] : durations) {
    const auto [least, last] = std::ranges::min(members);
    for (const auto& [seconds, rank] : members) {
      const auto steps = static_cast<double>(rank->gpu.calls);
      rank->communication_seconds += least / steps;
      rank->waiting_seconds += (seconds - least) / steps;
      if (rank == last) continue;
      last->awaited_seconds += (seconds - least) / steps / static_cast<double>(members.size() - 1);
    }
  }
}

void shorten_lists(GpuActivity& gpu, std::size_t most) {
  for (const auto list : lists) gpu.*list = added_up(gpu.*list, most);
  gpu.kernels.clear();  // `work` has them
  gpu.work = merged(std::move(gpu.work), most / 2);
  gpu.timeline = {};
  gpu.collectives = {};
}

// A step is over when its slowest rank has finished it.
void keep_slowest(ProcessRun& run, const ProcessRun& rank) {
  for (const auto times :
       {&ProcessRun::samples, &ProcessRun::gpu_samples, &ProcessRun::kernel_samples}) {
    (run.*times).resize(std::min((run.*times).size(), (rank.*times).size()));
    for (std::size_t i = 0; i < (run.*times).size(); ++i) {
      (run.*times)[i] = std::max((run.*times)[i], (rank.*times)[i]);
    }
  }
}

Report joined_ranks(const std::vector<Report*>& parts) {
  Report run = *parts.front();
  Case& joined = run.cases.front();
  GpuActivity& sum = joined.gpu.emplace();
  double longest_step = -1;
  for (Report* part : parts) {
    Case& measured = part->cases.front();
    GpuActivity& gpu = *measured.gpu;
    const ProcessRun& steps = measured.processes.front();
    if (steps.samples.size() != joined.processes.front().samples.size()) {
      joined.notes.push_back(fmt::format(
          "rank {} has another number of steps, so only the first ones count", *gpu.rank));
    }
    keep_slowest(joined.processes.front(), steps);
    add_totals(sum, gpu);
    const double step_seconds = mean(steps.samples);
    if (step_seconds > longest_step) sum.timeline = gpu.timeline;
    longest_step = std::max(longest_step, step_seconds);
    sum.ranks.push_back({.rank = *gpu.rank, .step_seconds = step_seconds, .gpu = std::move(gpu)});
  }
  split_collectives(sum.ranks);
  for (RankActivity& rank : sum.ranks) {
    shorten_lists(rank.gpu, std::max(fewest_rows_a_rank, most_rank_rows / parts.size()));
  }
  joined.seconds = estimate(joined, "wall");
  run.environment["distributed.traced_ranks"] = std::to_string(parts.size());
  return run;
}

}  // namespace

void read_rank_from_name(const std::string& path, Report& report) {
  GpuActivity* gpu = trace_of(report);
  const std::string name = file_name(path);
  std::size_t at = name.find("rank");
  if (!gpu || gpu->rank || at == name.npos) return;
  at = std::min(name.find_first_not_of("-_=.", at + 4), name.size());
  std::uint64_t rank = 0;
  if (std::from_chars(name.data() + at, name.data() + name.size(), rank).ec == std::errc{}) {
    gpu->rank = rank;
  }
}

std::vector<Report> with_ranks_joined(std::vector<Report> reports) {
  std::map<std::uint64_t, std::vector<Report*>> by_rank;
  std::vector<Report> runs;
  const auto has_rank = [](Report& report) { return trace_of(report) && trace_of(report)->rank; };
  for (Report& report : reports) {
    if (has_rank(report)) by_rank[*trace_of(report)->rank].push_back(&report);
  }
  if (by_rank.size() < 2) return reports;
  for (Report& report : reports) {
    if (!has_rank(report)) runs.push_back(std::move(report));
  }
  for (std::size_t turn = 0;; ++turn) {
    std::vector<Report*> parts;
    for (const auto& [rank, traces] : by_rank) {
      if (turn < traces.size()) parts.push_back(traces[turn]);
    }
    if (parts.empty()) return runs;
    runs.push_back(joined_ranks(parts));
  }
}

}  // namespace slowdiff
