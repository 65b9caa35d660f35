#include "app/runner/paired_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "app/engine/record.hpp"
#include "app/engine/stopping_rule.hpp"
#include "app/passes/machine_code.hpp"
#include "app/runner/session.hpp"
#include "app/runner/slow_probes.hpp"
#include "app/sources/read_sources.hpp"
#include "app/workers/executor.hpp"
#include "probes/process/standard_input.hpp"
#include "reports/model/names.hpp"
#include "support/strings.hpp"
#include "support/temporary_folder.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

const char* words_for(Doubt doubt) {
  switch (doubt) {
    case Doubt::leans_slower:
      return "leans towards slower";
    case Doubt::too_few_runs:
      return "has had too few runs to show a rare slow one";
    case Doubt::sides_may_interfere:
      return "may be slower after the other side has run";
    case Doubt::none:
      break;
  }
  return "";
}

std::string pairs_so_far(const Trial& trial) {
  const std::vector<Pair>& pairs = trial.evidence.best_pairs();
  if (pairs.empty()) return "warming up, and a first pair";
  return fmt::format("{} {}, {} so far", pairs.size(), pairs.size() == 1 ? "pair" : "pairs",
                     format_change(typical_ratio(pairs, 1, Looks::once).ratio));
}

// Of the host and of the GPU.
std::vector<CaseDiff> changed_peaks(const CaseDiff& verdict) {
  std::vector<CaseDiff> changed = verdict.metrics;
  std::erase_if(changed, [](const CaseDiff& other) {
    return !other.metric->is_memory() || !is_change(other.verdict);
  });
  return changed;
}

// As many as a long pair made, within reason, if that is what has shown the change.
std::uint64_t calls_to_watch(const Trial& trial, const CaseDiff& time, const CaseDiff& memory) {
  constexpr double most_seconds = 1.5, fewest_calls = 8;
  const std::vector<LongPair>& long_pairs = trial.evidence.long_pairs;
  const bool is_late = !long_pairs.empty() && memory.pairs <= long_pairs.size();
  if (!is_late) return trial.plan().steps ? 3 : 1;
  const double seconds = std::max(*time.base, *time.head);
  return static_cast<std::uint64_t>(
      std::min(long_pairs.back().calls, std::max(fewest_calls, most_seconds / seconds)));
}

std::string verdicts_in_words(const std::vector<CaseDiff>& changed) {
  if (changed.size() <= 2) {
    std::vector<std::string> parts;
    parts.reserve(changed.size());
    for (const CaseDiff& one : changed) {
      parts.push_back(fmt::format("{}: {} in {} pairs", state_of(one), format_change(*one.ratio),
                                  one.pairs.value_or(0)));
    }
    return join(parts, ", and ");
  }
  const auto slower = std::ranges::count(changed, Verdict::slower, &CaseDiff::verdict);
  return fmt::format("{} worse and {} better", slower, std::ssize(changed) - slower);
}

// Without the paths of its checkout, which differ between any two sides.
std::map<std::string, std::string> variables_of(const CasePlan& plan) {
  std::map<std::string, std::string> variables = plan.env;
  const std::string checkout = temporary_checkout_of(plan.cwd);
  for (auto& [name, value] : variables) {
    if (!checkout.empty()) value = replaced(value, checkout, "");
  }
  return variables;
}

// Cases that only one side has are listed, and not run.
void add_unpaired(const std::vector<CasePlan>& plans, Report& report) {
  std::set<std::string> listed;
  for (const Case& measured : report.cases) listed.insert(measured.id);
  for (const CasePlan& plan : plans) {
    if (!listed.contains(plan.id)) report.cases.push_back(new_case(plan));
  }
}

class PairedRun final : public Session {
 public:
  PairedRun(const PairedPlans& plans, const CompareOptions& compare, const PassOptions& passes,
            GpuStatus& gpu, Progress& progress, RoundObserver* rounds)
      : Session(paired_metric(compare), passes, gpu, progress),
        plans_(plans),
        compare_(compare),
        rounds_(rounds) {
    std::map<std::string, const CasePlan*> heads;
    for (const CasePlan& head : plans.head) heads[head.id] = &head;
    for (const CasePlan& base : plans.base) {
      if (heads.contains(base.id)) add_trial(std::array{&base, heads[base.id]});
    }
    said_doubts_.resize(trials_.size());
  }

  PairedResult run() {
    std::array<Report, 2> reports;
    reports[1].partial = !measure_and_probe();
    PairedResult result;
    std::map<std::string, CaseDiff> judged;
    for (Trial& trial : trials_) {
      if (trial.head_timed_out) result.timed_out.insert(trial.plan().id);
      if (auto verdict = verdict_with_notes(trial)) judged[trial.plan().id] = std::move(*verdict);
      for (const int side : {0, 1}) {
        reports[side].cases.push_back(std::move(trial.sides[side].measured));
      }
    }
    add_unpaired(plans_.base, reports[0]);
    add_unpaired(plans_.head, reports[1]);
    result.diff = compare_paired(reports[0], reports[1], judged, compare_);
    if (plans_.shard) result.diff.shards = {*plans_.shard};
    std::ranges::copy(plans_.notes, std::back_inserter(result.diff.notes));
    return result;
  }

 private:
  void appoint_rules() override {
    const std::size_t running = std::ranges::count_if(trials_, &Trial::is_running);
    for (Trial& trial : trials_) {
      const Case &base = trial.sides[0].measured, &head = trial.sides[1].measured;
      PairedRule rule{.lower_is_better = metric_.lower_is_better,
                      .cases_in_suite = running * compare_.shard_count};
      trial.is_gated = false;
      for (const MetricRule& own : rules_for(compare_, base, head, rule.cases_in_suite)) {
        if (own.metric.name == metric_.name) {
          rule.threshold = own.threshold;
          trial.is_gated = own.is_gated;
        } else if (own.is_asked_for || !head.named_by_harness) {
          trial.other_rules.push_back(own);
        }
      }
      trial.rule = &tests_.emplace_back(trial.plan(), rule);
    }
  }

  void before_turn(Batch batch) override {
    const Trial& current = *batch.front();
    const PairReferee& referee = tests_[index_of(current)].referee();
    const Doubt said = std::exchange(said_doubts_[index_of(current)], referee.doubt());
    if (referee.doubt() != said && referee.doubt() != Doubt::none) {
      progress_.say(fmt::format("{} {}: measuring for up to {:.0f} s in all; --budget sets a limit",
                                current.plan().id, words_for(referee.doubt()),
                                referee.limit_seconds()));
    }
    // Working the estimate out takes longer than a quick pair.
    if (testbed_.now() >= next_estimate_) {
      double seconds_left = 0;
      for (const Trial& trial : trials_) {
        if (!trial.is_done)
          seconds_left += tests_[index_of(trial)].referee().seconds_left(trial.evidence);
      }
      progress_.show(fmt::format("{}: {}", pairs_so_far(current), current.plan().id),
                     current.rounds > 0 ? std::optional(seconds_left) : std::nullopt);
      next_estimate_ = testbed_.now() + 0.2;
    }
    Session::before_turn(batch);
  }

  void before_round(Batch batch) override {
    if (rounds_ != nullptr) rounds_->before_round(batch.front()->plan().id);
  }

  void after_round(Batch batch) override {
    if (rounds_ != nullptr) rounds_->after_round(batch.front()->plan().id);
  }

  void before_long_pair(const Trial& trial, double seconds) override {
    progress_.show(fmt::format("{}; one pair runs on: {}", pairs_so_far(trial), trial.plan().id),
                   seconds);
  }

  void before_probes() override {
    if (rounds_ != nullptr) rounds_->after_last_round();
    std::vector<CaseDiff> changed;
    for (const Trial& trial : trials_) {
      const std::optional<CaseDiff> verdict = trial.rule->verdict(trial);
      if (!verdict) continue;
      if (trial.is_gated && is_change(verdict->verdict)) changed.push_back(*verdict);
      for (const CaseDiff& memory : changed_peaks(*verdict)) changed.push_back(memory);
    }
    if (passes_.explain && !changed.empty()) {
      progress_.say(verdicts_in_words(changed) + "; looking for the cause");
    }
  }

  void probe(Trial& trial) override {
    const std::optional<CaseDiff> verdict = trial.rule->verdict(trial);
    const auto has_changed = [](const CaseDiff& other) {
      return other.metric->is_clock() && is_change(other.verdict);
    };
    const bool is_in_doubt = !verdict || (trial.is_gated && verdict->verdict != Verdict::same) ||
                             std::ranges::any_of(verdict->metrics, has_changed);
    const bool needs_trace =
        passes_.trace_dir ||
        (passes_.times_kernels && (!trial.metric_is_paired || !metric_.is(Metric::Kind::kernel)));
    const bool probes_time = needs_trace || (is_in_doubt && passes_.explain);
    if (probes_time) probe_time(trial, verdict);
    if (const auto kernels = blamed_kernels(trial, verdict); !kernels.empty())
      compare_kernels(trial, kernels);
    const auto peaks =
        verdict && passes_.explain ? changed_peaks(*verdict) : std::vector<CaseDiff>();
    for (const CaseDiff& memory : peaks) {
      watch_heaps(trial, *memory.metric, calls_to_watch(trial, *verdict, memory));
      // Where its allocations cannot be seen, the pages that it touches can.
      const Case& head = trial.sides[1].measured;
      if (!probes_time && (!head.profile || head.profile->sites.empty()))
        probe_time(trial, std::nullopt);
    }
    count(trial);
    if (!peaks.empty() || (passes_.explain && !passes_.counted.empty())) pair_sources(trial);
  }

  void probe_time(Trial& trial, const std::optional<CaseDiff>& verdict) {
    const std::optional<ProbeLead> lead =
        verdict ? lead_of(trial, *verdict, metric_) : std::nullopt;
    const auto show = [&] {
      progress_.show("probing " + trial.plan().id,
                     lead ? std::optional(2 * trial.evidence.seconds_per_pair()) : std::nullopt);
    };
    show();
    run_passes(trial, lead, [&] {
      pair_sources(trial);
      show();
      return !lead || needs_no_more_probes(trial, *verdict);
    });
    if (!verdict || !is_change(verdict->verdict)) return;
    TrialSide &base = trial.sides[0], &head = trial.sides[1];
    compare_machine_code(*base.plan, *head.plan, base.measured, head.measured);
  }

  // Those that both sides ran, and that a finding calls slower or faster.
  BlamedKernels blamed_kernels(const Trial& trial, const std::optional<CaseDiff>& verdict) const {
    const Case &base = trial.sides[0].measured, &head = trial.sides[1].measured;
    if (!verdict || !passes_.explain || !base.gpu || !head.gpu || head.gpu->kernel_count == 0)
      return {};
    const Diff diff =
        compare_paired({.cases = {base}}, {.cases = {head}}, {{head.id, *verdict}}, compare_);
    std::vector<CaseDiff> rows = diff.cases[0].metrics;
    rows.push_back(diff.cases[0]);
    BlamedKernels kernels;
    for (const CaseDiff& row : rows) {
      for (const Finding& found : row.findings) {
        if (!found.is_of_one_kernel || !is_change(row.verdict)) continue;
        kernels[found.subject] =
            row.verdict == Verdict::slower ? KernelTime::slower : KernelTime::faster;
      }
    }
    return kernels;
  }

  void pair_sources(Trial& trial) const {
    if (!executor_for(trial.plan())->is_users_code()) return;
    TrialSide &base = trial.sides[0], &head = trial.sides[1];
    for (TrialSide& side : trial.sides) {
      std::optional<Profile>& profile = side.measured.profile;
      if (profile && profile->python.empty()) profile->python = side.python;
    }
    // Whether the head's changed files were read is what shows a stale build, which changes
    // nothing.
    const std::optional<CaseDiff> verdict = trial.rule->verdict(trial);
    read_sources(
        base.measured, head.measured, {base.plan->cwd, head.plan->cwd},
        verdict && is_change(verdict->verdict) ? passes_.changed_files : std::vector<SourcePair>(),
        passes_.quotes_source);
    if (head.measured.profile && variables_of(*base.plan) != variables_of(*head.plan))
      head.measured.profile->sources.has_all_changes = false;
  }

  static std::optional<CaseDiff> verdict_with_notes(const Trial& trial) {
    if (trial.rule == nullptr) return std::nullopt;
    std::optional<CaseDiff> verdict = trial.rule->verdict(trial);
    if (!verdict) return std::nullopt;
    verdict->notes.insert(verdict->notes.end(), trial.notes.begin(), trial.notes.end());
    for (const int side : {0, 1}) {
      for (const auto& [subject, note] : trial.sides[side].clock_notes) {
        verdict->notes.push_back((side == 0 ? "in the base, " : "in the head, ") + note);
      }
    }
    return verdict;
  }

  const PairedPlans& plans_;
  const CompareOptions& compare_;
  RoundObserver* rounds_;
  std::deque<SequentialTest> tests_;
  std::vector<Doubt> said_doubts_;
  double next_estimate_ = 0;
};

}  // namespace

PairedResult run_pairs(const PairedPlans& plans, const CompareOptions& compare,
                       const PassOptions& passes, GpuStatus& gpu, Progress& progress,
                       RoundObserver* rounds) {
  return with_piped_input(
      [&] { return PairedRun(plans, compare, passes, gpu, progress, rounds).run(); });
}

}  // namespace slowdiff
