#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace slowdiff {

// Calls `work` on a thread of its own, and gives the real paths of the files that the processes
// which it starts run or open for reading, in the order of first use.
// Absent, with `work` not called, where watch_calls cannot work.
std::optional<std::vector<std::string>> files_opened_by(const std::function<void()>& work);

}  // namespace slowdiff
