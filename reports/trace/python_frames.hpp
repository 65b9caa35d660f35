#pragma once

#include <optional>
#include <string_view>

#include "reports/model/places.hpp"

namespace slowdiff {

// The place in a frame's name, as PyTorch's profiler writes it, "model.py(12): forward", or XLA's,
// "$model.py:12 forward". Absent for the framework's own code and the standard library's.
std::optional<Place> users_place(std::string_view frame);

}  // namespace slowdiff
