#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "probes/stacks/recording.hpp"
#include "reports/model/places.hpp"

namespace slowdiff {

// The stacks of threads that a tracer has stopped. Copying one is quick; naming it comes later.
class StoppedStacks {
 public:
  // Returns its index; absent where it cannot be read, or there are too many.
  std::optional<std::size_t> copy(pid_t thread);
  // To be told when a process maps code, or runs another program.
  void forget_mappings() { snapshots_.clear(); }

  // By index, the outermost frame first.
  std::vector<std::vector<PlacedFrame>> named(const std::string& harness_prefix) const;

 private:
  Recording recording_;  // its processes are snapshots of a thread's mappings
  std::map<pid_t, pid_t> snapshots_;
  pid_t snapshot_count_ = 0;
};

}  // namespace slowdiff
