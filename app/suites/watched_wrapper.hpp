#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "app/suites/harness.hpp"
#include "probes/process/program_trap.hpp"

namespace slowdiff {

bool is_harness(const StartedProgram& program);
// Absent unless it is one.
std::optional<FoundHarness> harness_started_as(const StartedProgram& program,
                                               double timeout_seconds);

// A command, such as `make bench`, that is run up to the moment at which it starts a harness, and
// waits there while we run that harness in its place.
class WatchedWrapper {
 public:
  // The one that ran last. Two sides may build into one folder or serve on one port, so the
  // wrappers that share this take turns.
  using Turn = std::shared_ptr<WatchedWrapper*>;

  WatchedWrapper(const CasePlan& plan, Turn turn);
  WatchedWrapper(const WatchedWrapper&) = delete;
  WatchedWrapper& operator=(const WatchedWrapper&) = delete;
  ~WatchedWrapper();

  // Runs it to its end, and calls `visit` with the number of each harness while that is held. The
  // harness then runs if `visit` returns true. Returns why the command failed.
  std::optional<CaseEnded> explore(const std::function<bool(std::size_t)>& visit);
  const std::vector<StartedProgram>& programs() const { return programs_; }
  bool starts_several_at_once() const { return starts_several_at_once_; }

  // The harness with this number, as it is started in the run that now waits. Throws CaseEnded.
  const StartedProgram& reach(std::size_t number);
  double seconds_per_reach() const { return reaching_seconds_ / std::max(reaches_, 1.0); }

  // What a run may take up to each harness, and from the last to its end.
  double timeout_seconds;
  // Whether it gets to a later harness only if the earlier ones really run.
  bool needs_real_runs = false;
  // Whether our processes of it outlast its turn, and need what it has set up.
  bool stays_up = false;

 private:
  // By what a harness is known again. Temporary names and random seeds differ from run to run.
  enum class Likeness { everything, words, program };

  bool are_alike(const StartedProgram& one, const StartedProgram& other) const;
  bool is_at(std::size_t number) const;
  bool go_on_to(std::size_t number);
  void start(std::size_t real_runs);
  bool go_to_next(double seconds);
  std::optional<CaseEnded> finish();

  ProcessSpec command_;
  Argv before_each_;
  Turn turn_;
  std::vector<StartedProgram> programs_;
  bool is_exploring_ = false, starts_several_at_once_ = false;
  Likeness likeness_ = Likeness::everything;
  double reaching_seconds_ = 0, reaches_ = 0;

  std::unique_ptr<ProgramTrap> run_;
  std::vector<StartedProgram> met_;  // in that run, which holds the last
  std::size_t real_runs_ = 0;        // how many of its first harnesses run; the rest are skipped
  bool has_ended_ = false;
};

}  // namespace slowdiff
