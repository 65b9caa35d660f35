#pragma once

#include <optional>
#include <string>

namespace slowdiff {

// The tightest limits of this process's cgroups and their ancestors, version 1 or 2.
struct CgroupLimits {
  std::optional<double> memory_bytes;
  std::optional<double> free_memory_bytes;  // page cache that can be reclaimed counts as free
  std::optional<double> cpus;               // the quota over its period
};

CgroupLimits cgroup_limits(const std::string& root);

}  // namespace slowdiff
