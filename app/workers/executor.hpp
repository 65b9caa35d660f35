#pragma once

#include <memory>
#include <optional>
#include <span>

#include "probes/process/probed_process.hpp"
#include "scenarios/scenario.hpp"

namespace slowdiff {

// One way of running a case. The runner and the probes know a workload only through this.
// Recipes throw CaseEnded if a module of ours is missing.
class Executor {
 public:
  explicit Executor(const CasePlan& plan) : plan_(plan) {}
  virtual ~Executor() = default;

  virtual WorkerRecipe recipe() const = 0;
  // Whether one sample may hold many calls.
  virtual bool can_batch() const { return true; }
  // A user's code brings its own CUDA libraries, and may use a GPU without saying so.
  virtual bool is_users_code() const { return true; }
  // The files of code that it uses. `worker` is alive, and has run it.
  virtual std::vector<std::string> code_files(pid_t worker) const;

 protected:
  const CasePlan& plan_;
};

// `plan` must outlive the result.
std::unique_ptr<Executor> executor_for(const CasePlan& plan);

struct SuiteProcess;

// A launcher whose one call is this process of a harness, for the benchmark in `plan`.
WorkerRecipe recipe_of(const SuiteProcess& run, const CasePlan& plan);
// One worker for these cases. Commands go into its slots, and the benchmarks of a suite that is
// driven as a worker are served in this order. Any other case must come alone.
WorkerRecipe recipe_of(std::span<const CasePlan* const> plans);

// A worker with no workload, which only opens the GPU.
WorkerRecipe gpu_check_recipe();

// Whether its `device` parameter says so.
bool asks_for_gpu(const CasePlan& plan);

}  // namespace slowdiff
