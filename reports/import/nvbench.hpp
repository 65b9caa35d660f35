#pragma once

#include <string_view>

#include "reports/json/fields.hpp"

namespace slowdiff {

// A CPU-only state has a `device` too, but that is junk. Only its name tells.
bool runs_on_device(std::string_view name, const Field& state);

}  // namespace slowdiff
