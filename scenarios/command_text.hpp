#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "reports/model/params.hpp"
#include "scenarios/scenario.hpp"

namespace slowdiff {

// The InputErrors thrown here name no place: the caller knows it, and adds it.

// The parameter that `{name}` at `position` stands for, if it is one of `params`.
const Params::value_type* placeholder_at(std::string_view text, std::size_t position,
                                         const Params& params);

// Replaces each `{name}` by its value as plain text.
std::string substitute(std::string_view text, const Params& params);

// The words of a command string, or nothing if it needs a shell. A value stays inside its word.
std::optional<Argv> split_command(std::string_view text, const Params& params);

// /bin/sh -c SCRIPT. The script reads each value from a variable, so that none is parsed as code.
Argv shell_command(std::string_view text, const Params& params);

// Words as one would type them.
std::string command_line(const Argv& words);

}  // namespace slowdiff
