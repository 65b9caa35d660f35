#pragma once

#include <string>
#include <vector>

#include "probes/process/child.hpp"
#include "scenarios/scenario.hpp"

namespace slowdiff {

// How to start the worker for a case, and what to tell it before "start".
struct WorkerRecipe {
  ProcessSpec process;
  std::string requests;
  bool is_launcher = false;
};

// These throw CaseEnded if a module is missing.
WorkerRecipe recipe_for(const CasePlan& plan);
// One launcher with a slot for each plan, numbered from 0. All must be commands.
WorkerRecipe launcher_recipe(const std::vector<const CasePlan*>& plans);
// A worker with no workload, which only opens the GPU.
WorkerRecipe gpu_check_recipe();

bool is_command(const CasePlan& plan);
// Whether its `device` parameter says so. A user's workload may use a GPU without one.
bool asks_for_gpu(const CasePlan& plan);

}  // namespace slowdiff
