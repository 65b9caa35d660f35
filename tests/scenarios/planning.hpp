#pragma once

#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "scenarios/plan.hpp"
#include "support/error.hpp"
#include "support/json_text.hpp"

namespace slowdiff {

using Words = std::vector<std::string>;

inline std::vector<CasePlan> plan_text(const std::string& json, const PlanOptions& options = {},
                                       const std::string& path = "s.json") {
  return plan_json(parse_json(json, path), path, options);
}

inline Words ids_of(const std::vector<CasePlan>& cases) {
  Words ids;
  for (const CasePlan& plan : cases) ids.push_back(plan.id);
  return ids;
}

inline Argv argv_of(const std::vector<CasePlan>& cases) {
  return std::get<CommandWorkload>(cases.at(0).workload).argv;
}

#define CHECK_REFUSED(expression, words) \
  CHECK_THROWS_WITH_AS(expression, doctest::Contains(words), InputError)

}  // namespace slowdiff
