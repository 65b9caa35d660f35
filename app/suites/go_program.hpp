#pragma once

#include <memory>
#include <string>

#include "app/suites/harness.hpp"

namespace slowdiff {

// Adds the benchmarks of one package's test program. `package` is empty if it is not known.
void add_go_benchmarks(const SuiteCommand& program, std::string package,
                       std::shared_ptr<void> program_keeper, Listing& listing);

}  // namespace slowdiff
