#pragma once

#include "scenarios/places.hpp"
#include "scenarios/scenario_file.hpp"
#include "scenarios/settings.hpp"

namespace slowdiff {

// Fills a scenario's templates with the parameters of one point of its sweep.
CasePlan build_case(const ScenarioFile& scenario, const Settings& settings, const Places& places,
                    Params point);

// About how much memory a case takes.
std::size_t weight_in_bytes(const CasePlan& plan);

}  // namespace slowdiff
