#pragma once

#include <string>

#include "reports/model/report.hpp"

namespace slowdiff {

// Thrown when a case cannot go on.
struct CaseEnded {
  Status status = Status::failed;
  std::string reason;
  std::string stderr_tail;
  bool timed_out = false;
};

CaseEnded timed_out_after(double seconds);

}  // namespace slowdiff
