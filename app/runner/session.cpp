#include "app/runner/session.hpp"

#include <algorithm>

#include "app/drivers/drivers.hpp"
#include "app/engine/record.hpp"
#include "probes/process/interrupt.hpp"

namespace slowdiff {

void Session::add_trial(Plans plans) {
  Trial& trial = trials_.emplace_back(plans);
  trial.driver = &driver_for(trial, metric_);
}

bool Session::measure_and_probe() {
  bool is_whole = true;
  try {
    end_cases_without_gpu();
    appoint_rules();
    measure(trials_, metric_, testbed_, *this);
    for (Trial& trial : trials_) {
      if (trial.is_running()) probe(trial);
    }
  } catch (const Interrupted&) {
    is_whole = false;
  }
  watch_.reset();
  testbed_.hooks.leave_all();
  for (Trial& trial : trials_) {
    for (TrialSide& side : trial.sides) {
      summarize(side.measured);
      for (const auto& [subject, note] : side.clock_notes) side.measured.notes.push_back(note);
    }
  }
  return is_whole;
}

void Session::end_cases_without_gpu() {
  for (Trial& trial : trials_) {
    for (std::size_t side = 0; side < trial.sides.size(); ++side) {
      try {
        gpu_.require_for(*trial.sides[side].plan);
      } catch (const CaseEnded& ending) {
        trial.end(side, ending);
      }
    }
  }
}

void Session::run_passes(Trial& trial) {
  const bool asks_for_passes =
      passes_.explain || passes_.trace_dir || metric_.is(Metric::Kind::kernel);
  double pace = 0;
  for (TrialSide& side : trial.sides) {
    summarize(side.measured);
    if (side.measured.seconds) pace = std::max(pace, side.measured.seconds->median);
  }
  for (std::size_t side = 0; side < trial.sides.size() && trial.is_running(); ++side) {
    const CasePlan& plan = *trial.sides[side].plan;
    Case& measured = trial.sides[side].measured;
    const char* label = side == 0 ? "base" : "head";
    try {
      if (asks_for_passes) testbed_.prepare(plan, measured);
      run_extra_passes({plan, testbed_.hooks.servers_of(plan), trial.is_alone() ? "" : label, pace,
                        trial.calls_before_probes},
                       passes_, gpu_, measured);
    } catch (const CaseEnded& ending) {
      record_ending(measured, ending);
    }
  }
}

void Session::before_turn(Batch batch) {
  Trial& first = *batch.front();
  // A lone side's hooks run at most once a turn, and so can be kept out of its budget.
  if (first.is_alone()) testbed_.prepare(first.plan(), first.sides[0].measured);
  if (first.rounds == 0 && metric_.depends_on_speed()) watch_.emplace(first.plan());
}

void Session::after_turn(Batch batch) {
  if (watch_ && batch.front()->is_running()) {
    watch_->warn(batch.front()->sides.back().measured, progress_);
  }
  watch_.reset();
}

}  // namespace slowdiff
