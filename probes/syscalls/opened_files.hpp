#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace slowdiff {

// Calls `work` on a thread of its own, and gives the real paths of the files that the processes
// which it starts run or open for reading, in the order of first use. It needs no ptrace.
// Absent, with `work` not called, where seccomp cannot notify us: before Linux 5.5, or in a
// sandbox.
std::optional<std::vector<std::string>> files_opened_by(const std::function<void()>& work);

}  // namespace slowdiff
