#include "app/runner/harness_watch.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "app/runner/suite_plans.hpp"
#include "app/suites/watched_wrapper.hpp"
#include "app/suites/wrapper_signs.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

bool runs_benchmarks(const FoundHarness& found) {
  if (!found.harness->may_only_test) return true;
  try {
    if (found.command.takes_arguments) return found.harness->list(found.command).chooses_iterations;
  } catch (const CaseEnded&) {
    // Its words must tell.
  }
  return std::ranges::any_of(found.command.inner,
                             [](const std::string& word) { return contains(word, "bench"); });
}

}  // namespace

HarnessWatch::HarnessWatch(const CasePlan& plan) : plan_(plan) {
  if (may_be_suite(plan)) lookout_.emplace(is_harness);
}

void HarnessWatch::warn(Case& measured, Progress& progress) {
  if (!lookout_) return;
  std::vector<std::optional<FoundHarness>> seen{find_harness(plan_), harness_out_of_reach(plan_)};
  for (const StartedProgram& program : lookout_->finish()) {
    seen.push_back(harness_started_as(program, timeout_of(plan_)));
  }
  if (measured.status != Status::ok) return;
  const auto found =
      std::ranges::find_if(seen, [](auto& one) { return one && runs_benchmarks(*one); });
  if (found == seen.end()) return;
  const Harness& harness = *(*found)->harness;
  measured.suspect = fmt::format(
      "Warning: this is the time of a whole process of {}, which says little about its benchmarks. "
      "They were not measured: --suite {} measures them, or says why it cannot. If the time of the "
      "process is what you want, give --suite off.",
      harness.name, harness.choice);
  progress.say_once(measured.suspect);
}

}  // namespace slowdiff
