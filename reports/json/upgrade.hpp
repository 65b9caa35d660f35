#pragma once

#include "reports/model/report.hpp"

namespace slowdiff {

// Derives what earlier versions did not store from what they did, so that no other code needs to
// know a file's age. It only adds.
void upgrade(Report& report);

}  // namespace slowdiff
