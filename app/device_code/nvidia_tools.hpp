#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "probes/process/child.hpp"
#include "support/descriptor.hpp"

namespace slowdiff {

// Where "cuobjdump", "nvdisasm" or "ncu" lies: among our modules, in the packages beside our wheel,
// in the toolkit that a variable names, on PATH, or in a toolkit's usual place.
std::optional<std::string> find_nvidia_tool(const std::string& name);

// One of those, started at once. What it prints goes to a nameless file in `folder`, where it runs.
// Methods throw InputError if it is missing or fails.
class NvidiaToolRun {
 public:
  NvidiaToolRun(const std::string& name, std::vector<std::string> arguments,
                const std::string& folder);

  // Both wait for it.
  std::string output();
  void for_each_line(const std::function<void(std::string_view)>& read);

 private:
  void wait();

  std::string name_;
  Descriptor output_;
  std::optional<Child> child_;
};

}  // namespace slowdiff
