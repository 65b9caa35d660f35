#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "reports/model/environment.hpp"

namespace slowdiff {

// CPU, affinity, kernel, huge pages, load, and this process's variables that affect speed.
// `root` stands before /proc and /sys, so that tests can describe other machines.
Environment machine_environment(const std::string& root = "");

// "env.NAME" for each variable on the allow-list. Reports get published, so no other is recorded.
Environment speed_variables(const std::map<std::string, std::string>& variables);

// What can be allocated without swapping or passing a cgroup's limit.
std::optional<std::uint64_t> available_memory_bytes(const std::string& root = "");

}  // namespace slowdiff
