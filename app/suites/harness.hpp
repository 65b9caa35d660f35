#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "app/suites/suite.hpp"

namespace slowdiff {

struct ListedBenchmark {
  BenchmarkWorkload workload;
  // As the importer gives them, where listing can tell.
  std::string scenario;
  Params params;
  std::string program;  // its name, where a wrapper runs several
};

struct Listing {
  std::vector<ListedBenchmark> benchmarks;
  // Whether it would choose an iteration count itself, so that its process's time means nothing.
  bool chooses_iterations = true;
};

// A row of the table in harness.cpp.
struct Harness {
  const char* choice;  // as --suite names it
  const char* name;
  // By its words and its file alone: nothing is run.
  bool (*resembles)(const SuiteCommand& command);
  // Gives no benchmark if the command is not of this harness. Throws CaseEnded if it fails.
  Listing (*list)(const SuiteCommand& command);
  bool may_only_test = false;  // so that only listing shows whether it has benchmarks
  // `resembles` misses some of its programs, and watching one for a harness would run all of it.
  bool may_be_unrecognised = false;
  bool takes_any_command = false;  // as it stands, with no program to look for in it
};

// A choice of --suite that is no harness: its operand is a file, whose kernels' code is compared.
inline constexpr const char* device_code_suite = "cubin";

// "auto", "off", that one, and each harness's.
std::vector<std::string> suite_choices();

// Null for "auto" and "off". Throws InputError for an unknown name.
const Harness* harness_of(const SuiteChoice& choice);

// Null if its words and its file are those of none.
const Harness* harness_like(const SuiteCommand& command);

struct FoundHarness {
  const Harness* harness;
  SuiteCommand command;
};

// Absent if no harness is in the command. Where there are several, none takes arguments.
std::optional<FoundHarness> find_harness(const CasePlan& plan);

// The program in the command that is to be taken for this harness.
SuiteCommand command_for(const Harness& harness, const CasePlan& plan);

}  // namespace slowdiff
