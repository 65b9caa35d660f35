#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "reports/model/params.hpp"

namespace slowdiff {

struct Axis {
  std::vector<Param> values;
  bool listed = false;  // written as a list, if only of one value

  bool operator==(const Axis&) const = default;
};

// Its cases are every combination of its axes' values.
using Grid = std::map<std::string, Axis>;

// A parameter's value as typed. "50MB" and "12" are numbers; "3.10" and "007" keep their spelling.
Param read_param(const std::string& text);

// The keys that ids hold: those that are lists, or differ between grids.
std::set<std::string> swept_keys(const std::vector<Grid>& grids);

// The axes on which all the grids agree.
Grid common_axes(const std::vector<Grid>& grids);

// Counts without expanding; a double, because the product may overflow.
double count_points(const Grid& grid);

// One combination. As `index` counts up, the last key changes fastest.
Params point_at(const Grid& grid, std::size_t index);

std::string case_id(const std::string& name, const Params& point,
                    const std::set<std::string>& keys);

}  // namespace slowdiff
