#include "reports/model/gpu_work.hpp"

#include <algorithm>
#include <tuple>

#include "reports/model/trace_names.hpp"

namespace slowdiff {
namespace {

auto identity_of(const WorkTotal& row) {
  return std::tie(row.kind, row.name, row.origin, row.launch, row.in_graph);
}

void add_up(std::vector<WorkTotal>& work) {
  std::ranges::sort(work, std::less{}, identity_of);
  std::vector<WorkTotal> sums;
  for (WorkTotal& row : work) {
    if (sums.empty() || identity_of(sums.back()) != identity_of(row)) {
      sums.push_back(std::move(row));
      continue;
    }
    sums.back().count += row.count;
    sums.back().calls += row.calls;
    sums.back().seconds += row.seconds;
  }
  std::ranges::stable_sort(sums, std::greater{}, &WorkTotal::seconds);
  work = std::move(sums);
}

}  // namespace

std::vector<WorkTotal> merged(std::vector<WorkTotal> work, std::size_t most) {
  add_up(work);
  if (work.size() <= most) return work;
  for (std::size_t i = most; i < work.size(); ++i) {
    work[i].origin = {.op = work[i].origin.op, .range = work[i].origin.range};
    work[i].launch.reset();
  }
  add_up(work);
  for (std::size_t i = 2 * most; i < work.size(); ++i) {
    work[i].name = other_names;
    work[i].origin = {};
    work[i].launch.reset();
  }
  add_up(work);
  return work;
}

}  // namespace slowdiff
