#pragma once

#include <map>
#include <vector>

#include "reports/model/gpu_activity.hpp"
#include "reports/trace/launches.hpp"
#include "reports/trace/origins.hpp"
#include "reports/trace/steps.hpp"

namespace slowdiff {

// Totals by name, origin and launch.
class WorkTally {
 public:
  WorkTally(const Trace& trace, const Launches& launches)
      : trace_(trace), launches_(launches), origins_(trace) {}

  // The device work of the steps, and their calls that wait or allocate. Returns the collectives.
  std::vector<Collective> add_steps(const Steps& steps);
  // The GPU waited for `label` while `event` was the innermost of its thread.
  void add_idle(std::uint32_t label, std::uint32_t event, std::int64_t ns);

  // For a trace without a GPU. Give it each operator's event in order, and then their own time.
  void add_operator(std::uint32_t event);
  void add_operator_time(std::uint32_t event, std::int64_t ns);

  std::vector<WorkTotal> ranked() const;

 private:
  struct Key {
    WorkKind kind = WorkKind::kernel;
    bool in_graph = false;
    std::uint32_t name = 0, detail = 0, stream = 0;
    HostContext context;
    auto operator<=>(const Key&) const = default;
  };
  struct Sum {
    std::uint64_t count = 0, calls = 0;
    double ns = 0;
  };

  void add_work(const TraceEvent& work, std::vector<bool>& counted_calls);
  void add_call(const TraceEvent& call, std::uint32_t index, WorkKind kind);
  Sum& operator_sum(std::uint32_t event);
  WorkTotal total_of(const Key& key, const Sum& sum) const;

  const Trace& trace_;
  const Launches& launches_;
  const Origins origins_;
  std::map<Key, Sum> sums_;
  std::map<std::uint32_t, std::int64_t> called_until_ns_;  // by track
};

}  // namespace slowdiff
