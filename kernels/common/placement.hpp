#pragma once

#include <cstddef>
#include <vector>

#include "kernels/common/workload.hpp"

namespace slowdiff::kernels {

// Which CPUs the ends of a connection run on. Left to the scheduler, that changes from process to
// process and moves the time severalfold.
class Placement {
 public:
  // Chooses among the allowed CPUs, and records the choice.
  Placement(Host host, bool together);

  // Each pins the calling thread.
  void pin_main() const;
  void pin_helper(std::size_t index) const;

 private:
  int main_cpu_;
  std::vector<int> helper_cpus_;
};

}  // namespace slowdiff::kernels
