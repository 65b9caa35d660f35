#pragma once

#include <vector>

#include "reports/findings/causes/trace_items.hpp"
#include "reports/findings/causes/work_groups.hpp"
#include "reports/model/finding.hpp"

namespace slowdiff {

// A change that two traces are to explain.
struct TracedChange {
  double added_seconds = 0;  // per call or step; not 0
  const char* unit = "step";
  // Without a verdict, a cause must be larger than jitter could make it.
  bool decided = true;
  bool counts_idle = true;  // false for a metric of the GPU's work alone
  bool counts_collectives = true;
  // Samples tell of the host, so its ranges need not.
  bool has_sampled_python = false;
};

// device_causes.cpp has the GPU's work, idle_causes.cpp its waits for the host, and
// operator_causes.cpp the host's own work.
class TraceComparison {
 public:
  TraceComparison(const GpuActivity& base, const GpuActivity& head, const TracedChange& change);

  // Largest first. Each has its share, which its message does not tell yet.
  std::vector<Finding> findings();

 private:
  void add_device_work();
  void add_kernels(std::vector<WorkGroup> groups, double exposed, double seconds);
  void add_copy(const TraceItem& copy, const TraceItems& all);
  bool may_be_lost(double base_count, double head_count) const;

  void add_idle_time();
  TraceItems costly_syncs() const;
  double explained_by_ranges(const TraceItems& idle) const;
  double add_allocations(double left);
  double add_lost_graph(double left);
  void add_starvation(TraceItems idle);
  void add_host_ranges();

  // Returns the seconds that they explain.
  double add_host_operators();

  TraceItems items(TraceList list) const { return trace_items(base_, head_, list, direction_); }
  double moved(double GpuActivity::* total) const;
  const PerCall& slower_side(const TraceItem& item) const;
  bool matters(double seconds) const;
  // `least_step_share` is of a whole step.
  bool is_beyond_jitter(double base, double head, double least_step_share) const;
  // Takes the items that deserve a finding of their own from the front of a ranked list.
  TraceItems take_largest(TraceItems& ranked, double least_step_share) const;
  Finding& add(Finding found, double seconds);
  Finding& add(FindingKind kind, std::string message, const TraceItem& item);

  static constexpr std::size_t most_of_a_kind = 5;
  static constexpr double vagueness = 4;  // a line that names no one thing must account for more
  // Gaps take up the jitter of all the work around them.
  static constexpr double least_work_share = 0.005, least_idle_share = 0.03;

  const GpuActivity &base_, &head_;
  const TracedChange change_;
  const double direction_, change_seconds_;
  const PairedWork work_;
  std::vector<Finding> findings_;
};

}  // namespace slowdiff
