#pragma once

#include <string>
#include <vector>

namespace slowdiff {

// What a helper program prints; nothing if it is killed, or takes too long.
std::string program_output(std::vector<std::string> argv);

}  // namespace slowdiff
