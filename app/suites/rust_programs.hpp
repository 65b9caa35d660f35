#pragma once

#include <memory>
#include <string>

#include "app/suites/listing.hpp"

namespace slowdiff {

// In each result that criterion prints.
constexpr std::string_view criterion_time = " time:   [";

// A program that `cargo bench` runs.
struct RustProgram {
  SuiteCommand command;
  std::shared_ptr<void> keeper;  // of its file

  // Its target's, without the hash that differs between two builds.
  std::string name() const;
  // Runs it with --list, and keeps the lines that name a benchmark or hold `criterion_time`.
  Said list(Argv arguments) const;
  // Those in what --list printed.
  static Argv benchmarks_in(std::string_view output);
};

bool is_criterion(const SuiteCommand& command);
void add_criterion_benchmarks(const RustProgram& program, Listing& listing);

bool is_libtest(const SuiteCommand& command);
void add_libtest_benchmarks(const RustProgram& program, Listing& listing);

// For one that cannot be told what to run. It is measured if it leaves or prints results that an
// importer reads, and fails otherwise.
void add_whole_program(const RustProgram& program, Listing& listing);

}  // namespace slowdiff
