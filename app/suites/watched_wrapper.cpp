#include "app/suites/watched_wrapper.hpp"

#include <unistd.h>

#include <cstring>

#include "app/suites/listing.hpp"
#include "probes/process/clock.hpp"
#include "probes/process/interrupt.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

// For a wrapper to clean up after Ctrl-C.
constexpr double parting_seconds = 2;

// A process of ours starts with our variables, some of which the wrapper may have removed.
Argv removing_variables(const StartedProgram& program) {
  Argv words;
  for (char** ours = environ; *ours != nullptr; ++ours) {
    const std::string name(*ours, std::strcspn(*ours, "="));
    if (!name.empty() && !program.variables.contains(name)) words.insert(words.end(), {"-u", name});
  }
  if (!words.empty()) words.insert(words.begin(), "/usr/bin/env");
  return words;
}

}  // namespace

bool is_harness(const StartedProgram& program) {
  return harness_started_as(program, 0).has_value();
}

std::optional<FoundHarness> harness_started_as(const StartedProgram& program,
                                               double timeout_seconds) {
  SuiteCommand started{.wrapper = removing_variables(program),
                       .words = program.words,
                       .cwd = program.cwd,
                       .env = program.variables,
                       .timeout_seconds = timeout_seconds};
  if (!program.input.empty()) {
    started.wrapper.insert(started.wrapper.end(),
                           {"/bin/sh", "-c", R"(exec "$@" <"$0")", program.input});
  }
  SuiteCommand command = unwrapped(std::move(started));
  // A script that only bears a harness's name goes on to start the real one.
  const Harness* harness = command.is_shell_script() ? nullptr : harness_like(command);
  if (harness == nullptr) return std::nullopt;
  return FoundHarness{harness, std::move(command)};
}

WatchedWrapper::WatchedWrapper(const CasePlan& plan, Turn turn)
    : timeout_seconds(timeout_of(plan)),
      command_{.argv = std::get<CommandWorkload>(plan.workload).argv,
               .cwd = plan.cwd,
               .env = plan.env,
               .streams = Streams::keep_both,
               .is_workload = true},
      before_each_(plan.before_each),
      turn_(std::move(turn)) {}

WatchedWrapper::~WatchedWrapper() {
  if (*turn_ == this) *turn_ = nullptr;
  try {
    std::optional<UninterruptedScope> cleaning_up;
    if (interrupting_signal() != 0) {
      cleaning_up.emplace();
      timeout_seconds = parting_seconds;
    }
    finish();
  } catch (const Interrupted&) {
    // It is killed instead.
  }
}

std::optional<CaseEnded> WatchedWrapper::explore(const std::function<bool(std::size_t)>& visit) {
  programs_.clear();
  double since = monotonic_seconds();
  start(0);
  reaching_seconds_ = 0;
  is_exploring_ = true;
  while (auto program = run_->next(timeout_seconds)) {
    reaching_seconds_ += monotonic_seconds() - since;
    programs_.push_back(std::move(*program));
    if (!visit(programs_.size() - 1)) run_->skip();
    starts_several_at_once_ |= run_->holds_more();
    since = monotonic_seconds();
  }
  reaches_ = 1;
  is_exploring_ = false;
  has_ended_ = true;
  return finish();
}

const StartedProgram& WatchedWrapper::reach(std::size_t number) {
  if (is_exploring_) return programs_.at(number);
  const double began = monotonic_seconds();
  const bool can_go_on = run_ && *turn_ == this && before_each_.empty();
  for (bool is_there = can_go_on && go_on_to(number); !is_there;) {
    start(needs_real_runs ? number : 0);
    is_there = go_on_to(number);
    if (is_there) break;
    const std::optional<CaseEnded> failure = finish();
    if (likeness_ == Likeness::program || (failure && failure->timed_out)) {
      throw failure.value_or(
          CaseEnded{.reason = "the command started " + programs_[number].words[0] +
                              " only in its first run; have it run the benchmarks every time"});
    }
    likeness_ = likeness_ == Likeness::everything ? Likeness::words : Likeness::program;
  }
  reaching_seconds_ += monotonic_seconds() - began;
  ++reaches_;
  return met_.back();
}

bool WatchedWrapper::are_alike(const StartedProgram& one, const StartedProgram& other) const {
  if (likeness_ == Likeness::everything) return one == other;
  if (likeness_ == Likeness::words) return one.words == other.words && one.cwd == other.cwd;
  return one.words.size() == other.words.size() &&
         file_name(one.words[0]) == file_name(other.words[0]);
}

// Among those that are alike, their order tells.
bool WatchedWrapper::is_at(std::size_t number) const {
  const auto is_alike = [&](const StartedProgram& one) {
    return are_alike(one, programs_[number]);
  };
  return !met_.empty() && is_alike(met_.back()) &&
         std::ranges::count_if(met_, is_alike) ==
             std::ranges::count_if(std::span(programs_).first(number + 1), is_alike);
}

bool WatchedWrapper::go_on_to(std::size_t number) {
  while (!has_ended_ && !is_at(number)) has_ended_ = !go_to_next(timeout_seconds);
  return !has_ended_;
}

void WatchedWrapper::start(std::size_t real_runs) {
  finish();
  if (*turn_ != nullptr && !(*turn_)->stays_up) (*turn_)->finish();
  *turn_ = this;
  if (!before_each_.empty()) {
    Said said = ask({.argv = before_each_, .cwd = command_.cwd, .env = command_.env},
                    timeout_seconds, [](std::string_view) { return false; });
    if (said.failure) {
      said.failure->reason = "before_each failed: " + said.failure->reason;
      throw CaseEnded(*said.failure);
    }
  }
  run_ = std::make_unique<ProgramTrap>(command_, is_harness);
  real_runs_ = real_runs;
  met_.clear();
  has_ended_ = false;
}

bool WatchedWrapper::go_to_next(double seconds) {
  if (met_.size() > real_runs_) run_->skip();
  auto program = run_->next(seconds);
  if (program) met_.push_back(*program);
  return program.has_value();
}

// It runs to its end, so that it removes its files and stops its servers.
std::optional<CaseEnded> WatchedWrapper::finish() {
  if (!run_) return std::nullopt;
  const double end = monotonic_seconds() + timeout_seconds;
  while (!has_ended_) {
    const double left = end - monotonic_seconds();
    has_ended_ = left <= 0 || !go_to_next(left);
  }
  auto failure = failure_of(run_->status(), timeout_seconds, run_->output_tail());
  run_.reset();
  return failure;
}

}  // namespace slowdiff
