#pragma once

#include <string_view>

#include "reports/json/fields.hpp"

namespace slowdiff {

// Starts the reason of a state that nvbench neither skipped nor timed.
inline constexpr std::string_view nvbench_untimed = "nvbench wrote no time for it";

// A CPU-only state has a `device` too, but that is junk. Only its name tells.
bool runs_on_device(std::string_view name, const Field& state);

}  // namespace slowdiff
