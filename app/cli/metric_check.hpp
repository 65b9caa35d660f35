#pragma once

#include <vector>

#include "app/cli/options.hpp"
#include "scenarios/scenario.hpp"

// A --metric that cannot give a verdict is refused before anything is built or measured.
namespace slowdiff {

// For pairs, by the options alone.
void check_metric(const Options& options);

// By what is to be measured, once its suites are listed.
void check_metric(const Options& options, const std::vector<CasePlan>& plans);

// With no --metric, `--better higher` can only be meant for cases that have no time.
void check_better(const Options& options, bool may_lack_a_time);

}  // namespace slowdiff
