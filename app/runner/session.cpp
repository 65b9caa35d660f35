#include "app/runner/session.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "app/drivers/drivers.hpp"
#include "app/engine/record.hpp"
#include "probes/process/interrupt.hpp"
#include "reports/compare/policy.hpp"
#include "support/temporary_folder.hpp"

namespace slowdiff {

void Session::add_trial(Plans plans) {
  Trial& trial = trials_.emplace_back(plans);
  trial.driver = &driver_for(trial, metric_);
  trial.needs_own_process = passes_.gives_own_processes;
}

bool Session::measure_and_probe() {
  bool is_whole = true;
  try {
    end_cases_without_gpu();
    appoint_rules();
    measure(trials_, metric_, testbed_, *this);
    before_probes();
    for (Trial& trial : trials_) {
      if (trial.is_running()) probe(trial);
    }
  } catch (const Interrupted&) {
    is_whole = false;
  }
  watch_.reset();
  progress_.rest();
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

std::deque<ExtraPasses> Session::passes_of(Trial& trial, const std::optional<ProbeLead>& lead) {
  double pace = 0;
  for (TrialSide& side : trial.sides) {
    summarize(side.measured);
    if (side.measured.seconds) pace = std::max(pace, side.measured.seconds->median);
  }
  std::deque<ExtraPasses> sides;
  for (TrialSide& side : trial.sides) {
    const char* label = trial.is_alone() ? "" : sides.empty() ? "base" : "head";
    sides.emplace_back(PassSubject{*side.plan, label, pace, trial.calls_before_probes, lead},
                       passes_, gpu_, side.measured);
  }
  return sides;
}

void Session::on_each_side(Trial& trial, const std::function<void(std::size_t side)>& step) {
  for (std::size_t side = 0; side < trial.sides.size() && trial.is_running(); ++side) {
    try {
      testbed_.prepare(*trial.sides[side].plan, trial.sides[side].measured);
      step(side);
    } catch (const CaseEnded& ending) {
      record_ending(trial.sides[side].measured, ending);
    }
  }
}

void Session::run_passes(Trial& trial, const std::optional<ProbeLead>& lead,
                         const std::function<bool()>& is_enough) {
  const auto has_launches = [](const TrialSide& side) {
    return !side.measured.processes.empty() &&
           !side.measured.processes.back().launch_samples.empty();
  };
  if (!passes_.explain && !passes_.trace_dir && !passes_.times_kernels &&
      std::ranges::none_of(trial.sides, has_launches))
    return;
  std::deque<ExtraPasses> sides = passes_of(trial, lead);
  for (bool has_more = true; has_more && trial.is_running();) {
    on_each_side(trial, [&](std::size_t side) {
      has_more = sides[side].advance(testbed_.hooks.servers_of(*trial.sides[side].plan));
    });
    if (trial.is_running() && is_enough && is_enough()) return;
  }
}

void Session::count(Trial& trial) {
  if (passes_.counted.empty()) return;
  progress_.show("counting " + trial.plan().id);
  std::deque<ExtraPasses> sides = passes_of(trial, std::nullopt);
  on_each_side(trial, [&](std::size_t side) { sides[side].count(); });
}

void Session::watch_heaps(Trial& trial, const Metric& memory, std::uint64_t calls) {
  progress_.show("watching the allocations of " + trial.plan().id);
  std::deque<ExtraPasses> sides = passes_of(trial, std::nullopt);
  on_each_side(trial, [&](std::size_t side) { sides[side].watch_heap(memory, calls); });
}

void Session::compare_kernels(Trial& trial, const BlamedKernels& kernels) {
  progress_.show("reading the kernels of " + trial.plan().id);
  const TemporaryFolder caches("keep Triton's kernels");
  std::deque<ExtraPasses> sides = passes_of(trial, std::nullopt);
  LoadedCode files;
  on_each_side(trial, [&](std::size_t side) {
    files[side] = sides[side].loaded_code(testbed_.hooks.servers_of(*trial.sides[side].plan),
                                          caches.path() + "/" + std::to_string(side));
  });
  Environment card = gpu_.get().environment;
  add_launched_code_changes(trial.sides[0].measured, trial.sides[1].measured, kernels, files,
                            card["gpu.compute_capability"], passes_.quotes_source);
}

void Session::suggest_steps(Trial& trial) {
  TrialSide& side = trial.sides.back();
  const auto& processes = side.measured.processes;
  if (!std::exchange(side.steps_an_optimizer, false) || processes.empty() ||
      processes[0].first_call < policy::slow_command_seconds) {
    return;
  }
  const std::string hint =
      "this command steps a PyTorch optimizer; --steps optimizer times its steps, which is quicker";
  progress_.say_once("Hint: " + hint + ".");
  side.measured.notes.push_back(hint);
  trial.notes.insert(hint);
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
  suggest_steps(*batch.front());
}

}  // namespace slowdiff
