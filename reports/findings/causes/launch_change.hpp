#pragma once

#include <optional>
#include <string>

#include "reports/findings/causes/work_groups.hpp"
#include "support/value.hpp"

namespace slowdiff {

struct LaunchChange {
  std::string text;  // "registers 32 -> 96 (occupancy 100% -> 25%)"
  int field_count = 0;
  bool is_a_cause = true;
  Value evidence = Value::object();  // each field that changed, with its "base" and "head"
  std::optional<Value> occupancy;
};

// Of one kernel: absent unless the launches that grew most took the place of others.
std::optional<LaunchChange> launch_change(const WorkGroup& kernel);

}  // namespace slowdiff
