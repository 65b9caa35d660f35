#include "scenarios/case_ended.hpp"

#include <fmt/core.h>

namespace slowdiff {

CaseEnded timed_out_after(double seconds) {
  return {.reason = fmt::format("timed out after {:g} s; --timeout allows more", seconds),
          .timed_out = true};
}

}  // namespace slowdiff
