#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

#include "reports/model/environment.hpp"

namespace slowdiff {

// "library.NAME" for each shared library among `paths`. The value tells its file, version and build
// apart from any other's.
Environment describe_libraries(const std::vector<std::string>& paths);

// The key under which describe_libraries lists a file: "library.libopenblas".
std::string library_key(const std::string& path);

// The files that a live process has mapped as code.
std::vector<std::string> mapped_code_files(pid_t pid);

// The libraries that `program` would load at start-up, found without running it.
std::vector<std::string> linked_libraries(const std::string& program, const std::string& cwd,
                                          const std::map<std::string, std::string>& env);

}  // namespace slowdiff
