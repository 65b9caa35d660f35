#include "app/suites/suite.hpp"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>

namespace slowdiff {

Descriptor SuiteProcess::open_results() const {
  return Descriptor(open(results.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
}

SuiteProcess Suite::process(std::span<const Argv> selectors, const Effort& effort) const {
  remove_results();
  Effort warmed = effort;
  for (const Argv& selector : selectors) {
    const auto known = first_calls_.find(selector);
    if (known == first_calls_.end()) continue;
    warmed.first_call_seconds = std::max(warmed.first_call_seconds, known->second.seconds);
  }
  // Past the harness's own length, its own result is that of the first call too.
  if (traits_.isolates_first_call && !effort.iterations &&
      effort.iteration_seconds < traits_.own_sample_seconds.value_or(0)) {
    warmed.samples = std::max(warmed.samples, 2);
  }
  return invoke(selectors, warmed);
}

bool Suite::outlast_first_call(const Argv& selector, double process_seconds) const {
  constexpr int most_raises = 2;
  constexpr double least_seconds = 0.02, margin = 1.5;
  FirstCall& first = first_calls_[selector];
  if (first.raises == most_raises) return false;
  ++first.raises;
  // No harness tells how long the first call took, but the process held it.
  first.seconds =
      std::max({least_seconds, 4 * first.seconds, margin * (process_seconds - start_seconds_)});
  return true;
}

std::string Suite::results_path() const {
  if (!folder_) folder_.emplace("keep a suite's results");
  return folder_->path() + "/results";
}

void Suite::remove_results() const {
  std::error_code ignored;
  std::filesystem::remove_all(results_path(), ignored);
}

}  // namespace slowdiff
