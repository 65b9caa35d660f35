#include "app/suites/wrapped_suites.hpp"

#include <algorithm>
#include <tuple>

#include "app/suites/listing.hpp"
#include "probes/process/clock.hpp"

namespace slowdiff {
namespace {

class HarnessStop final : public WrapperStop {
 public:
  HarnessStop(std::shared_ptr<WatchedWrapper> wrapper, std::size_t number)
      : wrapper_(std::move(wrapper)), number_(number) {}

  // The process was made from the listed run. What has changed since, such as the name of a
  // temporary folder or a port, is brought up to date.
  void prepare(ProcessSpec& process) override {
    const StartedProgram& now = wrapper_->reach(number_);
    const StartedProgram& listed = wrapper_->programs().at(number_);
    for (std::string& word : process.argv) {
      const auto place = std::ranges::find(listed.words, word);
      if (place != listed.words.end()) word = now.words.at(place - listed.words.begin());
      if (!word.empty() && word == listed.input) word = now.input;
    }
    if (process.cwd == listed.cwd) process.cwd = now.cwd;
    for (const auto& [name, value] : now.variables) {
      std::string& ours = process.env.try_emplace(name, value).first->second;
      const auto old = listed.variables.find(name);
      if (old != listed.variables.end() && ours == old->second) ours = value;
    }
  }

  double seconds() const override { return wrapper_->seconds_per_reach(); }

 private:
  std::shared_ptr<WatchedWrapper> wrapper_;
  std::size_t number_;
};

struct ListedProgram {
  StartedProgram program;
  std::string name;
  WrappedSuites suite;
};

ListedProgram list_program(const std::shared_ptr<WatchedWrapper>& wrapper, std::size_t number,
                           double timeout_seconds) {
  ListedProgram listed{wrapper->programs()[number]};
  auto found = harness_started_as(listed.program, timeout_seconds);
  if (!found) return listed;
  listed.name = found->command.program_name();
  listed.suite.harness = found->harness;
  found->command.stop = std::make_shared<HarnessStop>(wrapper, number);
  try {
    Listing listing = found->harness->list(found->command);
    if (found->harness->may_only_test && !listing.chooses_iterations) return listed;
    listed.suite.benchmarks = std::move(listing.benchmarks);
  } catch (CaseEnded& ending) {
    ending.reason = "its benchmarks could not be listed: " + ending.reason;
    listed.suite.benchmarks = {unlisted(listed.name, "", std::move(ending))};
  }
  return listed;
}

// Namesakes are numbered in this order, so it must be the same on both sides.
WrappedSuites joined(std::vector<ListedProgram> programs, bool came_in_any_order) {
  if (came_in_any_order) {
    std::ranges::sort(programs, {}, [](const ListedProgram& one) {
      return std::tie(one.name, one.program.words, one.program.cwd, one.program.variables);
    });
  }
  WrappedSuites all;
  for (ListedProgram& listed : programs) {
    for (ListedBenchmark& benchmark : listed.suite.benchmarks) {
      if (all.harness == nullptr) all.harness = listed.suite.harness;
      benchmark.program = listed.name;
      all.benchmarks.push_back(std::move(benchmark));
    }
  }
  return all;
}

bool needs_worker(const ListedBenchmark& listed) {
  const auto& suite = listed.workload.suite;
  return suite && suite->traits().driven == SuiteTraits::Driven::as_worker;
}

}  // namespace

WrappedSuites list_wrapped_suites(const CasePlan& plan, const WatchedWrapper::Turn& turn) {
  const auto wrapper = std::make_shared<WatchedWrapper>(plan, turn);
  std::vector<ListedProgram> programs;
  const auto visit = [&](std::size_t number) {
    programs.push_back(list_program(wrapper, number, timeout_of(plan)));
    // A real run of a harness takes its time for each benchmark.
    const auto count = static_cast<double>(programs.back().suite.benchmarks.size());
    if (wrapper->needs_real_runs) wrapper->timeout_seconds += count * timeout_of(plan);
    // Plain tests run as they would, since the wrapper may remember that they passed.
    return wrapper->needs_real_runs || count == 0;
  };
  const double start = monotonic_seconds();
  std::optional<CaseEnded> failure = wrapper->explore(visit);
  const auto has_benchmarks = [](const ListedProgram& one) {
    return !one.suite.benchmarks.empty();
  };
  if (std::ranges::none_of(programs, has_benchmarks)) {
    return {.plain_run_seconds = failure ? 0 : monotonic_seconds() - start};
  }
  if (failure) {
    // It may have missed a harness's results, and stopped short of the next harness.
    const std::size_t found_before = programs.size();
    programs.clear();
    wrapper->needs_real_runs = true;
    failure = wrapper->explore(visit);
    wrapper->needs_real_runs = programs.size() > found_before;
    if (!wrapper->needs_real_runs) wrapper->timeout_seconds = timeout_of(plan);
  }
  WrappedSuites all = joined(std::move(programs), wrapper->starts_several_at_once());
  wrapper->stays_up = std::ranges::any_of(all.benchmarks, needs_worker);
  if (failure && all.harness != nullptr) {
    all.benchmarks.push_back(unlisted(plan.id, "", std::move(*failure)));
  }
  return all;
}

}  // namespace slowdiff
