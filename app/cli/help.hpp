#pragma once

#include <string>

#include "app/cli/command.hpp"

namespace slowdiff {

inline constexpr const char* exit_codes_help =
    "0 fine, 1 slower, 2 bad usage or input, 3 a case failed,\n"
    "4 a --fail-on condition, 130 interrupted.";

std::string general_help();
std::string help_for(const Command& command);

}  // namespace slowdiff
