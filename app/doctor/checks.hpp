#pragma once

#include <string>
#include <vector>

#include "app/doctor/examination.hpp"

namespace slowdiff {

enum class Health { ok, warning, unavailable, unknown };

struct Check {
  std::string name;
  Health health = Health::ok;
  std::string detail;
  std::string remedy;
};

// What works here.
std::vector<Check> ability_checks(const Examination& found);
// What disturbs timings.
std::vector<Check> noise_checks(const Examination& found);

}  // namespace slowdiff
