#pragma once

#include <optional>
#include <string>

namespace slowdiff {

// Where a worker or module such as "kernels_cpu.so" lies: in $SLOWDIFF_MODULE_DIR, or else in
// modules/ or ../lib/slowdiff/ beside the executable. Absent if it was not built.
std::optional<std::string> find_module(const std::string& file_name);

}  // namespace slowdiff
