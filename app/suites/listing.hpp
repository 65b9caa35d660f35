#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "app/suites/harness.hpp"

namespace slowdiff {

// What the harnesses share to list their benchmarks.

struct Said {
  std::optional<CaseEnded> failure;  // unless it exited with 0
  bool exited = false;               // and was not killed, by us or by a signal
  std::string output, error_tail;
  double seconds = 0;
};

// Runs a process to its end.
Said ask(ProcessSpec process, double timeout_seconds);
// The same, with what it prints added to its results where that is their place.
Said ask(const SuiteProcess& run, double timeout_seconds);

// Absent, with the reason in `error`, if the file is missing or no importer reads it.
std::optional<Report> read_results(const std::string& path, std::string* error = nullptr);

// A benchmark that has just been run. One that failed or was skipped is not run again.
ListedBenchmark listed_from(const Case& result, std::shared_ptr<const Suite> suite, Argv selector);

// Stands for the benchmarks whose ids start with `hidden`, which a failure kept from being listed.
ListedBenchmark unlisted(std::string id, std::string hidden, CaseEnded failure);

// For POSIX, Go and Rust alike.
std::string regex_for(std::string_view name);
// Matches the first word of each selector, and nothing else.
std::string regex_for(std::span<const Argv> selectors);

// Whether a length such as "100x" is a count of iterations.
inline bool is_count(const std::optional<std::string>& length) {
  return length && length->ends_with('x');
}

}  // namespace slowdiff
