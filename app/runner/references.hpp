#pragma once

#include <cstddef>
#include <cstdint>

#include "reports/model/report.hpp"

namespace slowdiff {

// Fixed work, timed throughout a run. Where it differs between two reports, the machine did.
// Stored reports are compared by these times, so the work must never change under the same name.
class References {
 public:
  References();
  References(const References&) = delete;
  References& operator=(const References&) = delete;
  ~References();

  // "compute" and "memory", in seconds, and "load". Takes about 1 ms, and now and then 13.
  Figures measure();

 private:
  std::uint64_t* words_ = nullptr;
  std::size_t next_word_ = 0;
  double load_ = 1, load_expires_ = 0;
};

// Wall time over CPU time, for threads that compute for 12 ms: 1 on an idle machine, and 2 with one
// other program on each CPU. It does not depend on the workload, so it treats both sides alike.
double measure_load();

}  // namespace slowdiff
