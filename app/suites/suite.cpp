#include "app/suites/suite.hpp"

#include <fcntl.h>

#include <filesystem>

namespace slowdiff {

Descriptor SuiteProcess::open_results() const {
  return Descriptor(open(results.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
}

SuiteProcess Suite::process(std::span<const Argv> selectors, const Effort& effort) const {
  remove_results();
  return invoke(selectors, effort);
}

void Suite::remove_results() const {
  std::error_code ignored;
  std::filesystem::remove_all(results_path(), ignored);
}

}  // namespace slowdiff
