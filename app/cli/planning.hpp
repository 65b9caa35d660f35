#pragma once

#include <string>
#include <vector>

#include "app/cli/options.hpp"
#include "app/runner/paired_run.hpp"
#include "scenarios/plan.hpp"
#include "scenarios/selection.hpp"

namespace slowdiff {

// Turns the options that several commands share into what the runners take.

enum class PairSide { none, base, head };

// Whether scenarios, a command or a statement were given.
bool names_subject(const Options& options);

// The scenarios among the operands, the command after "--", --stmt or else the project's, with
// --set, --budget and the like applied. Nothing is run.
std::vector<CasePlan> plan_side(const Options& options, PairSide side,
                                const std::optional<Relocation>& relocation = std::nullopt);

// These list the benchmarks of suites, and then choose by --filter, --device and --shard.
SelectedCases plan_cases(const Options& options);
PairedPlans choose_pairs(const Options& options, PairedPlans planned);
// What --shard chooses where no suite can be listed, since a commit does not build.
Shard unbuilt_shard(const Options& options);

PassOptions pass_options(const Options& options);
CompareOptions compare_options(const Options& options);
Selection selection_of(const Options& options);

// Refuses --device gpu where no GPU works.
void require_chosen_device(const Options& options, GpuStatus& gpu);

struct Sides {
  PairedPlans plans;
  std::string base_name, head_name;
};

// From --base and --head.
Sides sides_by_settings(const Options& options);

}  // namespace slowdiff
