#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "reports/model/gpu_activity.hpp"

namespace slowdiff {

// One side's share of a group, per call or step.
struct WorkSide {
  std::vector<const WorkTotal*> rows;
  double steps = 1;
  double count = 0, calls = 0, seconds = 0;

  void add(const WorkTotal& row);
  // There must be a row.
  const WorkTotal& longest() const;
};

// The same work in two traces. Index 0 is the base, and 1 the head.
struct WorkGroup {
  std::array<WorkSide, 2> sides;
  int slow = 1;  // the side that took longer as a whole
  bool is_operator = false;

  const WorkSide& slower() const { return sides[slow]; }
  const WorkSide& faster() const { return sides[1 - slow]; }
  double growth() const { return slower().seconds - faster().seconds; }
  bool is_on_both_sides() const { return !sides[0].rows.empty() && !sides[1].rows.empty(); }

  // By `key`, and what grew most first.
  std::vector<WorkGroup> split(const std::function<std::string(const WorkTotal&)>& key) const;
  WorkGroup where(const std::function<bool(const WorkTotal&)>& is_wanted) const;
};

// All the rows of two traces, which must outlive it.
class PairedWork {
 public:
  PairedWork(const GpuActivity& base, const GpuActivity& head, int slow);

  WorkGroup of_kind(WorkKind kind) const;
  WorkGroup named(WorkKind kind, const std::string& name) const;
  // By operator, since its kernels may differ; and by name where there is none to go by.
  std::vector<WorkGroup> kernels() const;

 private:
  WorkGroup all_;
};

}  // namespace slowdiff
