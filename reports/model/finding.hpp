#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/value.hpp"

namespace slowdiff {

struct Finding {
  std::string kind;
  std::string message;
  Value evidence = Value::object();
  // In a diff: about how much of the change this accounts for, where 1 is all of it.
  std::optional<double> share;
  // In a report: the ids of the cases that it is about.
  std::vector<std::string> cases;
};

}  // namespace slowdiff
