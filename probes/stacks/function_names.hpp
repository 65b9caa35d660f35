#pragma once

#include <string>

namespace slowdiff {

// A symbol as people say it: demangled, without parameters, return type, long template arguments
// or the suffixes of compiler clones, so that it is also the same in two builds.
std::string function_name(const std::string& symbol);

}  // namespace slowdiff
