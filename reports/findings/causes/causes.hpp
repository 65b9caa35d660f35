#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/findings/causes/stack_changes.hpp"

namespace slowdiff {

// Each gives the causes of one kind that the evidence backs, in no order.

// `syscalls` and `page_faults`, which share the time in the kernel.
std::vector<Finding> os_causes(const ProbedChange& change);
std::vector<Finding> waiting_causes(const ProbedChange& change);
std::vector<Finding> function_causes(const ProbedChange& change);
// The call under which only the slower side spends time.
std::optional<Finding> new_path_cause(const ProbedChange& change);
// `others` are the causes found so far, which some changes of environment account for.
std::optional<Finding> environment_cause(const ProbedChange& change,
                                         const std::vector<Change>& environment,
                                         const std::vector<Finding>& others);
// A dependency that is looked for but missing, or a C extension that one side does not run.
std::optional<Finding> package_cause(const ProbedChange& change,
                                     const std::vector<Change>& environment);
std::optional<Finding> tail_cause(const TimeChange& change, const Metric& metric, bool by_mean);
std::optional<Finding> memory_cause(const TimeChange& change);

// What changed, with no claim on time: the start of a finding, or all of one for another metric.
std::optional<Finding> describe_syscalls(const Case& base, const Case& head, double sign);
std::optional<Finding> describe_page_faults(const Case& base, const Case& head, double sign);
std::optional<Finding> describe_memory(const Case& base, const Case& head, double sign);
std::optional<Finding> describe_blocking(const Case& base, const Case& head, double sign);
// The function that made most of the added page faults, or "".
std::string faulting_function(const Case& base, const Case& head, double sign);

// The native function that holds most of the time added under Python, in words, or "".
std::string native_part(const StackChanges& native);
// An `environment` finding: the changes, then `reason`.
Finding blame(const TimeChange& change, const std::vector<Change>& changes,
              const std::string& reason, double part, Finding found = {});

// "OPENBLAS_CORETYPE: unset -> Prescott"
std::string change_in_words(const Change& change);

}  // namespace slowdiff
