#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "reports/model/report.hpp"

// One case can be stored under two ids: what is masked depends on the release that wrote the file,
// and on the secrets that it knew.
namespace slowdiff {

struct SameCase {
  std::string earlier_id;
  std::size_t later_index = 0;
  std::string id;  // the one of the two that may be shown
};

// Of the cases that only one run has, those whose ids differ in masks alone, and fit no other.
std::vector<SameCase> same_but_for_masks(std::set<std::string_view> earlier_ids,
                                         const std::vector<Case>& later);

// Gives each such case one id and one spelling of its parameters in both reports.
void match_masks(Report& base, Report& head);

}  // namespace slowdiff
