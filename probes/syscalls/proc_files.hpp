#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "probes/syscalls/call_log.hpp"

namespace slowdiff {

// "/proc/PID/task/TID/NAME", where the id of any thread serves as the process's.
std::string thread_file(pid_t thread, const std::string& name);

// From a file such as /proc/PID/io.
std::optional<IoCounts> read_io_counts(const std::string& path);

}  // namespace slowdiff
