#pragma once

#include <string>

#include "app/cli/command.hpp"

namespace slowdiff {

std::string general_help();
std::string help_for(const Command& command);

}  // namespace slowdiff
