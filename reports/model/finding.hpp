#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/model/places.hpp"
#include "support/value.hpp"

namespace slowdiff {

// clang-format off
enum class FindingKind {
  syscalls, page_faults, memory, waiting, cpu_use, hot_function, many_functions, environment, tail,
  changed_code, unexplained, gpu_kernel, gpu_transfer, gpu_sync, gpu_idle, gpu_collective,
  cliff, scaling, crossover, cold_start, launch_bound, noise, incomplete_trace, onset, host_operator, leak,
  kernel_code, gpu_counter, changed_build, layout,
  foreign  // read from a file of another version or tool
};
// clang-format on

// Where in a sweep a finding lies: between two values of a parameter.
struct SweepSpan {
  std::string parameter;
  double from = 0, to = 0;
};

struct Finding {
  FindingKind kind = FindingKind::foreign;
  std::string message;
  // In a diff: about how much of the change this accounts for, where 1 is all of it.
  std::optional<double> share;
  // In a report: the ids of the cases that it is about.
  std::vector<std::string> cases;
  std::optional<SweepSpan> span;
  // The nearest code of the user's, or of the package concerned.
  std::optional<Place> source;
  // For ranking a diff's causes; not stored. The key of the environment that changed, the
  // operator that launched a kernel, and the kernel or range of a trace that it is about.
  std::string environment_key, op, subject;
  bool is_spread = false;  // its time lies in several functions, which other findings may name
  bool is_of_one_kernel = false;  // both sides ran its subject, whose own runs changed in length
  // These two are for readers. Our own code goes by the fields above.
  std::string stored_kind;
  Value evidence = Value::object();

  Finding& with(std::string key, Value value) {
    evidence.set(std::move(key), std::move(value));
    return *this;
  }
  Finding& with_sides(const std::string& key, double base, double head) {
    return with("base_" + key, base).with("head_" + key, head);
  }
};

}  // namespace slowdiff
