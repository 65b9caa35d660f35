#include "reports/findings/causes/work_groups.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "reports/model/trace_names.hpp"

namespace slowdiff {
namespace {

std::string kernel_of(const WorkTotal& row) {
  return matching_name(row.name);
}

// A graph is launched by whatever happens to replay it.
std::string operator_of(const WorkTotal& row) {
  return row.in_graph || is_collective_kernel(row.name) ? "" : matching_name(row.origin.op);
}

// As when an operator was renamed, or captured into a graph: it would seem to have gone, and
// another to have come.
bool changed_hands(const WorkGroup& kernel) {
  if (!kernel.is_on_both_sides()) return false;
  bool has_common_operator = false;
  double without_operator = 0, with_operator = 0;
  for (const WorkGroup& part : kernel.split(operator_of)) {
    const WorkSide& any = part.slower().rows.empty() ? part.faster() : part.slower();
    const bool has_operator = !operator_of(*any.rows.front()).empty();
    has_common_operator |= has_operator && part.is_on_both_sides();
    (has_operator ? with_operator : without_operator) += part.slower().count - part.faster().count;
  }
  return !has_common_operator || without_operator * with_operator < 0;
}

}  // namespace

void WorkSide::add(const WorkTotal& row) {
  rows.push_back(&row);
  count += static_cast<double>(row.count) / steps;
  calls += static_cast<double>(row.calls) / steps;
  seconds += row.seconds / steps;
}

const WorkTotal& WorkSide::longest() const {
  return **std::ranges::max_element(rows, {}, &WorkTotal::seconds);
}

std::vector<WorkGroup> WorkGroup::split(
    const std::function<std::string(const WorkTotal&)>& key) const {
  const WorkGroup empty = where([](const WorkTotal&) { return false; });
  std::map<std::string, WorkGroup> by_key;
  for (const int side : {0, 1}) {
    for (const WorkTotal* row : sides[side].rows) {
      by_key.try_emplace(key(*row), empty).first->second.sides[side].add(*row);
    }
  }
  std::vector<WorkGroup> parts;
  parts.reserve(by_key.size());
  for (auto& [name, part] : by_key) parts.push_back(std::move(part));
  std::ranges::stable_sort(parts, std::greater{}, &WorkGroup::growth);
  return parts;
}

WorkGroup WorkGroup::where(const std::function<bool(const WorkTotal&)>& is_wanted) const {
  WorkGroup part{.slow = slow, .is_operator = is_operator};
  for (const int side : {0, 1}) {
    part.sides[side].steps = sides[side].steps;
    for (const WorkTotal* row : sides[side].rows) {
      if (is_wanted(*row)) part.sides[side].add(*row);
    }
  }
  return part;
}

PairedWork::PairedWork(const GpuActivity& base, const GpuActivity& head, int slow)
    : all_{.slow = slow} {
  for (const int side : {0, 1}) {
    const GpuActivity& gpu = side == 0 ? base : head;
    all_.sides[side].steps = static_cast<double>(gpu.calls);
    for (const WorkTotal& row : gpu.work) all_.sides[side].add(row);
  }
}

WorkGroup PairedWork::of_kind(WorkKind kind) const {
  return all_.where([&](const WorkTotal& row) { return row.kind == kind; });
}

WorkGroup PairedWork::named(WorkKind kind, const std::string& name) const {
  return all_.where([&](const WorkTotal& row) { return row.kind == kind && row.name == name; });
}

std::vector<WorkGroup> PairedWork::kernels() const {
  const WorkGroup all = of_kind(WorkKind::kernel);
  std::set<std::string> by_name, on_both_sides;
  std::array<int, 2> lone_kernels{};
  for (const WorkGroup& kernel : all.split(kernel_of)) {
    const int side = kernel.sides[0].rows.empty() ? 1 : 0;
    const WorkTotal& row = kernel.sides[side].longest();
    if (changed_hands(kernel)) by_name.insert(kernel_of(row));
    if (kernel.is_on_both_sides()) {
      on_both_sides.insert(kernel_of(row));
    } else if (operator_of(row).empty() && row.origin.range.empty()) {
      ++lone_kernels[side];
    }
  }
  // Kernels that came and went within one range took each other's place, as do the only two.
  const bool is_swap = lone_kernels == std::array{1, 1};
  const auto is_by_operator = [&](const WorkTotal& row) {
    return !operator_of(row).empty() && !by_name.contains(kernel_of(row));
  };
  std::vector<WorkGroup> groups = all.split([&](const WorkTotal& row) {
    if (is_by_operator(row)) return "operator " + operator_of(row);
    const bool is_pooled = !on_both_sides.contains(kernel_of(row)) &&
                           !is_collective_kernel(row.name) &&
                           (is_swap || !row.origin.range.empty());
    return is_pooled ? "range " + matching_name(row.origin.range) : "kernel " + kernel_of(row);
  });
  for (WorkGroup& group : groups) {
    group.is_operator = is_by_operator(*group.sides[group.sides[0].rows.empty() ? 1 : 0].rows[0]);
  }
  return groups;
}

}  // namespace slowdiff
