#include "reports/model/gpu_activity.hpp"

#include <algorithm>
#include <map>

#include "reports/model/trace_names.hpp"

namespace slowdiff {

std::vector<NamedTotal> operator_totals(const GpuActivity& gpu) {
  std::map<std::string, NamedTotal> by_name;
  for (const WorkTotal& row : gpu.work) {
    if (row.kind > WorkKind::memset && row.kind != WorkKind::host_operator) continue;
    NamedTotal& total = by_name[matching_name(row.origin.op_or_range())];
    total.count += row.kind == WorkKind::host_operator ? row.calls : row.count;
    total.seconds += row.seconds;
  }
  if (by_name.size() == by_name.count("")) return {};
  std::vector<NamedTotal> totals;
  for (auto& [name, total] : by_name) {
    total.name = name.empty() ? "(no operator)" : name;
    totals.push_back(std::move(total));
  }
  std::ranges::stable_sort(totals, std::greater{}, &NamedTotal::seconds);
  return totals;
}

}  // namespace slowdiff
