#pragma once

#include <map>
#include <optional>
#include <string>

namespace slowdiff {

struct Param {
  std::string text;              // what ids and commands get: "bulk", "3.10", "50000000"
  std::optional<double> number;  // set if reports hold it as a number

  bool operator==(const Param& other) const { return text == other.text; }
};

using Params = std::map<std::string, Param>;

}  // namespace slowdiff
