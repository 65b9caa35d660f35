#pragma once

#include <functional>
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

// Sees each line of standard output, and says whether `Said::output` is to have it. A benchmark may
// print without end, so a process whose kept lines pass 16 MiB counts as failed.
using LineFilter = std::function<bool(std::string_view line)>;

// Runs a process to its end. With Streams::keep_both its output includes stderr.
Said ask(ProcessSpec process, double timeout_seconds, const LineFilter& keeps = {});
// The same, with what it prints added to its results where that is their place. `Said::output` is
// then the last mebibyte of that, and otherwise empty.
Said ask(const SuiteProcess& run, double timeout_seconds);

// Why a process that has ended, or has no status as its time ran out, is a failure.
std::optional<CaseEnded> failure_of(const std::optional<ExitStatus>& status, double timeout_seconds,
                                    const std::string& output_tail);

// Absent, with the reason in `error`, if the file is missing or no importer reads it.
std::optional<Report> read_results(const std::string& path, std::string* error = nullptr);

// Whether a process that failed has blamed a benchmark. If not, its results may be cut short.
bool explains_failure(const Report& results);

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
