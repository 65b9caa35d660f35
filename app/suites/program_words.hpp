#pragma once

#include "app/suites/suite_command.hpp"

namespace slowdiff {

// A command's words, cut where the arguments start that reach its program unchanged.
struct ProgramWords {
  explicit ProgramWords(const SuiteCommand& command);

  Argv program;  // or what starts the script that runs it
  Argv arguments;
};

// Drops each of these options, which take no value but after a "=".
Argv without_switches(Argv words, OptionNames names);

}  // namespace slowdiff
