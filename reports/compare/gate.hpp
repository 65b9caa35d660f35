#pragma once

#include <functional>
#include <string>
#include <vector>

#include "reports/model/diff.hpp"
#include "reports/model/history.hpp"

namespace slowdiff {

// Of those that apply, the lowest that is not 0 is the one returned.
enum class ExitCode { fine = 0, slower = 1, bad_input = 2, case_failed = 3, gate_condition = 4 };

// What fails a gate besides a slowdown.
struct FailOn {
  bool lost = true;
  bool suspect = true;
  bool removed = true;
  bool unresolved = true;
  bool inconclusive = false;
};

// Reads the lists typed after --fail-on; none gives the default. Throws InputError.
FailOn parse_fail_on(const std::vector<std::string>& lists);

struct GateResult {
  ExitCode code = ExitCode::fine;
  std::string reason;  // where the diff does not make it plain
};

// Lets the cases that are `chosen` pass, but for those that were not measured as meant.
void accept(Diff& diff, const std::function<bool(const std::string& id)>& is_chosen);

GateResult gate(const Diff& diff, const FailOn& fail_on);
GateResult gate(const Report& report, const FailOn& fail_on);
GateResult gate(const History& history, const FailOn& fail_on);

}  // namespace slowdiff
