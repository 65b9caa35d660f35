#pragma once

#include <string>

#include "app/doctor/examination.hpp"
#include "reports/render/render.hpp"

namespace slowdiff {

std::string doctor_table(const Examination& found, const Terminal& terminal);
std::string doctor_json(const Examination& found);

}  // namespace slowdiff
