#pragma once

#include <string>
#include <vector>

#include "app/cli/command.hpp"

namespace slowdiff {

// Reads the words that follow a command's name. Throws InputError.
Options parse_options(const Command& command, std::vector<std::string> words);

}  // namespace slowdiff
