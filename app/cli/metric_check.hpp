#pragma once

#include <vector>

#include "app/cli/options.hpp"
#include "reports/model/metric.hpp"
#include "scenarios/scenario.hpp"

// A --metric that cannot give a verdict is refused before anything is built or measured.
namespace slowdiff {

// Those that --metric lists; empty without it. Throws InputError.
std::vector<Metric> named_in(const Options& options);
bool names_metric(const Options& options, Metric::Kind kind);
// By metric, and under "" the one that names none. Throws InputError.
std::map<std::string, double> thresholds_in(const Options& options);

// For pairs, by the options alone.
void check_metric(const Options& options);

// By what is to be measured, once its suites are listed.
void check_metric(const Options& options, const std::vector<CasePlan>& plans);

// With no --metric, `--better higher` can only be meant for cases that have no time.
void check_better(const Options& options, bool may_lack_a_time);

}  // namespace slowdiff
