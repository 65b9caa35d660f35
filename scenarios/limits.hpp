#pragma once

#include <cstddef>

namespace slowdiff {

// Far above real use, and listed in docs/scenarios.md.
inline constexpr std::size_t most_cases = 100'000;
inline constexpr std::size_t most_parameters = 100;
inline constexpr std::size_t most_substituted_bytes = std::size_t{1} << 20;
inline constexpr std::size_t most_plan_bytes = std::size_t{256} << 20;

}  // namespace slowdiff
