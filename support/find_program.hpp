#pragma once

#include <optional>
#include <string>

namespace slowdiff {

// The file that a shell in `cwd` would run for `name`, given the value of PATH (null if unset).
// A name with a slash is not searched for, and comes back as it is.
std::optional<std::string> find_program(const std::string& name, const std::string& cwd,
                                        const char* path);

}  // namespace slowdiff
