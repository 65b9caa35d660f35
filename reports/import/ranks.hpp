#pragma once

#include <string>
#include <vector>

#include "reports/model/report.hpp"

namespace slowdiff {

// Gives a trace that does not tell its rank the one in its file's name, as in "rank_3.sqlite".
void read_rank_from_name(const std::string& path, Report& report);

// Turns the traces of several ranks into one run. Where each rank has several, its first belongs to
// the first run, and so on. Other reports stay as they are.
std::vector<Report> with_ranks_joined(std::vector<Report> reports);

}  // namespace slowdiff
