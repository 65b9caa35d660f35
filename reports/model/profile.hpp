#pragma once

#include <map>
#include <string>
#include <vector>

namespace slowdiff {

struct SampledStack {
  std::vector<std::string> frames;  // outermost first
  std::string library;              // of the innermost frame
  double seconds = 0;
};

// What the probe pass saw in the whole process tree. Every figure is per call.
struct Profile {
  std::map<std::string, double> syscalls;
  std::vector<SampledStack> stacks;
};

}  // namespace slowdiff
