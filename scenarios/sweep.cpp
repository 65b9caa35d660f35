#include "scenarios/sweep.hpp"

#include "support/units.hpp"

namespace slowdiff {

Param read_param(const std::string& text) {
  const std::optional<Quantity> quantity = parse_quantity(text);
  if (!quantity) return {text};
  const std::string plain = plain_number(quantity->value);
  const bool only_digits = text.find_first_not_of("-.0123456789") == std::string::npos;
  if (only_digits && plain != text) return {text};
  return {plain, quantity->value};
}

Grid common_axes(const std::vector<Grid>& grids) {
  Grid common = grids.front();
  for (const Grid& grid : grids) {
    std::erase_if(common, [&](const auto& entry) {
      const auto found = grid.find(entry.first);
      return found == grid.end() || found->second != entry.second;
    });
  }
  return common;
}

std::set<std::string> swept_keys(const std::vector<Grid>& grids) {
  const Grid common = common_axes(grids);
  std::set<std::string> keys;
  for (const Grid& grid : grids) {
    for (const auto& [key, axis] : grid) {
      if (axis.listed || !common.contains(key)) keys.insert(key);
    }
  }
  return keys;
}

double count_points(const Grid& grid) {
  double points = 1;
  for (const auto& [key, axis] : grid) points *= static_cast<double>(axis.values.size());
  return points;
}

Params point_at(const Grid& grid, std::size_t index) {
  Params point;
  for (auto axis = grid.rbegin(); axis != grid.rend(); ++axis) {
    const std::vector<Param>& values = axis->second.values;
    point.emplace(axis->first, values[index % values.size()]);
    index /= values.size();
  }
  return point;
}

std::string case_id(const std::string& name, const Params& point,
                    const std::set<std::string>& keys) {
  std::string id = name;
  char separator = '/';
  for (const auto& [key, param] : point) {
    if (!keys.contains(key)) continue;
    id += separator + key + "=" + param.text;
    separator = ',';
  }
  return id;
}

}  // namespace slowdiff
