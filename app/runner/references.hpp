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

  // "compute" and "memory", in seconds. Takes about 1 ms.
  Figures measure();

 private:
  std::uint64_t* words_ = nullptr;
  std::size_t next_word_ = 0;
};

}  // namespace slowdiff
