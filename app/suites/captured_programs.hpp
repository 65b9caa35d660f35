#pragma once

#include <memory>
#include <string>
#include <vector>

#include "app/suites/listing.hpp"

namespace slowdiff {

// `go test` and `cargo bench` build programs and run them. Given this as their runner, they leave
// the programs with us instead, so that no later process pays for the build tool.
class CapturedPrograms {
 public:
  CapturedPrograms();

  std::string runner() const { return folder_.path() + "/keep"; }
  // Runs the build tool, for as long as that takes.
  static Said build(const ProcessSpec& tool, const LineFilter& keeps = {});

  struct Program {
    SuiteCommand command;     // with the arguments, folder and variables that the tool gave it
    std::string next_output;  // the line that the tool printed after it
  };
  std::vector<Program> programs(const SuiteCommand& tool, const Said& said) const;

 private:
  TemporaryFolder folder_{"keep a suite's programs"};
};

}  // namespace slowdiff
