#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "reports/model/params.hpp"
#include "scenarios/case_ended.hpp"

namespace slowdiff {

// Ready to execute. A string with shell syntax has become /bin/sh -c SCRIPT, with the values of
// parameters passed so that they are never read as code.
using Argv = std::vector<std::string>;

struct KernelWorkload {
  std::string name, module;
};

struct CommandWorkload {
  Argv argv;
  std::string harness_note;  // if listing has met a harness in it, and could not measure that
};

struct PythonWorkload {
  std::string interpreter, setup, stmt;
};

struct PluginWorkload {
  std::string path;  // absolute
};

class Suite;

// One of the benchmarks that listing a suite's command gave.
struct BenchmarkWorkload {
  std::shared_ptr<const Suite> suite;  // null if there is nothing to run
  std::string name;                    // its id in the harness's own results
  Argv selector;  // chooses it; the same for benchmarks that can only be run together
  std::optional<CaseEnded> ending;  // if listing has shown that it fails, or is skipped
  // The start of the names of those that its ending kept from being listed.
  std::optional<std::string> hides;
};

using Workload = std::variant<KernelWorkload, CommandWorkload, PythonWorkload, PluginWorkload,
                              BenchmarkWorkload>;

// With neither set, warm-up goes on until times settle.
struct Warmup {
  std::optional<std::uint64_t> calls;
  std::optional<double> seconds;
};

// The value of --suite or of a scenario's "suite": "auto", "off", or a harness.
struct SuiteChoice {
  std::string name = "auto";
  std::string place;  // where it was given, for an error
};

// What ends a step of a command that is measured by its steps.
struct StepMarks {
  std::string text;  // as it was given
  std::string kind;  // "optimizer", "line" or "nvtx"
  std::string name;  // a line's pattern, or a range's name
};

// One point of a scenario's sweep, with every parameter filled in.
struct CasePlan {
  std::string id;  // with its secrets masked, once the case is selected
  std::string scenario;
  Params params;                      // pinned ones and a kernel's defaults too
  std::set<std::string> secret_keys;  // of the parameters that fill a secret variable
  Workload workload;
  SuiteChoice suite;               // of a command
  std::optional<StepMarks> steps;  // likewise

  std::string cwd;  // absolute
  std::map<std::string, std::string> env;
  Argv before, before_each, after;  // empty if there is none

  std::optional<double> threshold, budget_seconds, timeout_seconds;
  Warmup warmup;
  bool flush_l2 = false;
  // Of a base that is compared with several heads: its id before it was copied for each.
  std::string shared_id;
};

// Null unless the case is a benchmark that can be run.
inline const Suite* suite_of(const CasePlan& plan) {
  const auto* benchmark = std::get_if<BenchmarkWorkload>(&plan.workload);
  return benchmark != nullptr ? benchmark->suite.get() : nullptr;
}

// A hook may put one side's files in the place of the other's.
inline bool has_hooks(const CasePlan& plan) {
  return !plan.before.empty() || !plan.before_each.empty() || !plan.after.empty();
}

inline double timeout_of(const CasePlan& plan) {
  constexpr double default_seconds = 60;
  return plan.timeout_seconds.value_or(default_seconds);
}

}  // namespace slowdiff
