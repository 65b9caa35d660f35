#pragma once

#include <string>
#include <vector>

#include "app/cli/options.hpp"
#include "app/git/checkout.hpp"
#include "scenarios/plan.hpp"
#include "scenarios/selection.hpp"

namespace slowdiff {

// Turns the options that several commands share into what the runners take.

enum class PairSide { none, base, head };

// The scenarios among the operands, or the command after "--", with --set, --budget and the like
// applied, and then chosen by --filter, --device and --shard.
SelectedCases plan_cases(const Options& options, PairSide side = PairSide::none,
                         const std::optional<Relocation>& relocation = std::nullopt);

PassOptions pass_options(const Options& options);
CompareOptions compare_options(const Options& options);
GitJob git_job(const Options& options, const Repository& repository);

// Refuses --device gpu where no GPU works.
void require_chosen_device(const Options& options, GpuStatus& gpu);

}  // namespace slowdiff
