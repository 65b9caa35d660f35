#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "app/engine/testbed.hpp"
#include "reports/compare/metric_rules.hpp"
#include "reports/compare/paired_evidence.hpp"
#include "reports/model/metric.hpp"

namespace slowdiff {

struct Driver;
class StoppingRule;

// What the base and the head gave in the alternations of one pair.
class PairDraft {
 public:
  void add(std::span<const ProcessRun> runs, const Metric& metric);

 private:
  friend class Trial;
  // Of head to base, for a metric that single samples hold.
  std::vector<double> ratios_, undisturbed_ratios_;
};

struct TrialSide {
  const CasePlan* plan;
  Case measured;
  Sample total;  // of its timed samples
  std::size_t sample_count = 0;
  // Notes that are reworded as the count in them grows, by their subject.
  std::map<std::string, std::string> clock_notes;
  std::uint64_t peak_memory_bytes = 0;
  std::vector<std::string> output_digests;
  std::string python;  // the interpreter that it was seen to run
  bool steps_an_optimizer = false;
};

// See runs_in_turns.hpp.
struct RunsInTurns {
  enum class State { untried, taken, refused };
  State state = State::untried;
  std::set<std::size_t> pairs;    // their indices in the evidence
  std::vector<double> stretches;  // the base's time in turns, over that of a whole run
};

// One case, on each of its sides: one for `run`, and the base and the head for `ab`.
class Trial {
 public:
  explicit Trial(Plans plans);

  bool is_alone() const { return sides.size() == 1; }
  bool is_running() const;
  // Whether one run of its base can serve other trials too.
  bool may_share_its_base() const;
  // The head's, where the sides may differ.
  const CasePlan& plan() const { return *sides.back().plan; }
  // Null unless peak memory is gated.
  const MetricRule* memory_rule() const;
  void end(std::size_t side, const CaseEnded& ending);

  // Drivers tell these of all that they run, in order, for the safeguards.
  void note_untimed_run(std::size_t side) { last_side_ = side; }
  // Another case may have run in between, and shared state with this one or not. If that was on
  // another side than this case's last run, the next run cannot be said to follow either.
  void note_predecessor(std::size_t side) {
    if (last_side_ != side) last_side_.reset();
  }
  void note_other_run() { last_side_.reset(); }
  void note_samples(std::size_t side, std::span<const Sample> samples);

  // Counts a round in which each side gave one of `runs`, and pairs them.
  void add_round(std::span<const ProcessRun> runs, const Metric& metric,
                 const PairDraft& draft = {});
  // Counts a round that gave only a ratio.
  void add_pair(const Pair& pair);
  // Drops all that was measured. Its budget starts again.
  void restart();

  std::vector<TrialSide> sides;
  const Driver* driver = nullptr;
  StoppingRule* rule = nullptr;
  std::vector<MetricRule> other_rules;  // of the metrics besides the one that is paired
  bool is_gated = true;                 // on that one

  PairedEvidence evidence;  // it holds the time spent of a lone side too
  std::size_t rounds = 0;
  bool is_done = false;
  bool has_restarted = false;
  bool head_timed_out = false;
  // False for a metric that pairs cannot give: one from the probe pass, or a count of zero.
  bool metric_is_paired = true;
  std::set<std::string> notes;            // for its verdict
  bool needs_own_process = false;         // for its peak memory
  std::uint64_t calls_before_probes = 0;  // that lead up to a late slowdown
  // How a lone side ends, unless a later round does better.
  std::optional<CaseEnded> pending_ending;

  // What drivers keep between turns.
  std::optional<Effort> effort;  // of a harness, once a first pair has sized it
  std::uint64_t steps_per_sample = 1;
  bool one_at_a_time = false;  // its sides cannot be alive together
  RunsInTurns in_turns;
  int failed_traces = 0;  // in a row

 private:
  std::optional<std::size_t> last_side_;
};

// Trials that share their processes.
using Batch = std::span<Trial* const>;

std::vector<const CasePlan*> plans_of(Batch batch, std::size_t side);

}  // namespace slowdiff
