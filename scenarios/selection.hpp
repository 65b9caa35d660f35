#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reports/model/report.hpp"
#include "scenarios/scenario.hpp"

namespace slowdiff {

// As typed after --filter, --device and --shard.
struct Selection {
  std::vector<std::string> filters;
  std::string device = "all";
  std::optional<std::string> shard;
};

struct SelectedCases {
  std::vector<CasePlan> cases;
  std::optional<Shard> shard;
};

// "2/4", as typed after --shard. Throws InputError.
Shard parse_shard(std::string_view text);

// Keeps order and ids. Throws InputError if filters or the device leave nothing; a shard may be
// empty. A user's workload with no `device` parameter suits every device.
SelectedCases select_cases(std::vector<CasePlan> cases, const Selection& selection);

// The same for the two sides of a pair, as one list, so that a case which one lacks moves no other
// to another shard.
std::optional<Shard> select_alike(std::vector<CasePlan>& base, std::vector<CasePlan>& head,
                                  const Selection& selection);

// Whether an id matches one of the globs; true if there are none.
bool matches_filters(const std::string& id, const std::vector<std::string>& filters);

// With their secrets masked, as the id of a selected case has them.
std::string shown_scenario(const CasePlan& plan);
Params shown_params(const CasePlan& plan);

}  // namespace slowdiff
