#pragma once

#include <array>
#include <cstddef>

#include "reports/model/diff.hpp"

namespace slowdiff {

// The words that files and tables use, in the enums' order.
inline constexpr std::array status_names{"ok", "skipped", "failed"};
inline constexpr std::array verdict_names{"slower", "faster",  "same",   "inconclusive",
                                          "added",  "removed", "failed", "skipped"};

inline const char* name_of(Status status) {
  return status_names[static_cast<std::size_t>(status)];
}

inline const char* name_of(Verdict verdict) {
  return verdict_names[static_cast<std::size_t>(verdict)];
}

}  // namespace slowdiff
