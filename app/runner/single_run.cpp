#include "app/runner/single_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <deque>

#include "app/engine/stopping_rule.hpp"
#include "app/runner/session.hpp"
#include "app/workers/executor.hpp"
#include "app/workers/protocol/compute_reference.hpp"
#include "probes/environment/machine.hpp"
#include "probes/process/standard_input.hpp"
#include "probes/process/tree.hpp"
#include "reports/findings/report/report_findings.hpp"
#include "reports/stats/metric.hpp"

namespace slowdiff {
namespace {

// gpu-check lowers it: it asks for no verdict, and every process pays for a CUDA context.
int most_processes() {
  constexpr int usual = ProcessQuota::usual_processes;
  const char* text = std::getenv("SLOWDIFF_PROCESSES");
  return std::clamp(text != nullptr ? std::atoi(text) : usual, 1, usual);
}

class SingleRun final : public Session {
 public:
  SingleRun(const std::vector<CasePlan>& plans, const PassOptions& passes, GpuStatus& gpu,
            Progress& progress)
      : Session(passes.times_kernels ? "kernel" : "wall", passes, gpu, progress) {
    for (const CasePlan& plan : plans) add_trial(std::array{&plan});
  }

  Report run() {
    Report report{.environment = machine_environment()};
    const double start = testbed_.now();
    const double steal_at_start = steal_seconds();
    report.partial = !measure_and_probe();

    const double seconds = testbed_.now() - start;
    report.environment["run.seconds"] = fmt::format("{:.1f}", seconds);
    report.environment["run.steal"] =
        fmt::format("{:.1f}%", 100 * (steal_seconds() - steal_at_start) / seconds);
    for (Trial& trial : trials_) collect(trial, report);
    report.findings = report_findings(report);
    return report;
  }

 private:
  void appoint_rules() override {
    for (Trial& trial : trials_) trial.rule = &quotas_.emplace_back(trial.plan(), most_processes());
  }

  void before_turn(Batch batch) override {
    show("measuring", *batch.front());
    Session::before_turn(batch);
  }

  void after_turn(Batch batch) override {
    const Figures references{{"compute", time_compute_reference()},
                             {"load", testbed_.measure_load()}};
    for (Trial* trial : batch) {
      std::vector<ProcessRun>& processes = trial->sides[0].measured.processes;
      if (processes.empty()) continue;
      // What the worker timed beside its samples says more than what we can time after them.
      processes.back().references.insert(references.begin(), references.end());
    }
    Session::after_turn(batch);
  }

  void probe(Trial& trial) override {
    show("probing", trial);
    run_passes(trial);
    count(trial);
    // Less can be no more than a threshold above any other run.
    const Case& measured = trial.sides[0].measured;
    const std::optional<Estimate> peak = estimate(measured, "memory");
    if (passes_.explain && peak && peak->median > policy::least_memory_bytes &&
        executor_for(trial.plan())->is_users_code() &&
        (passes_.gives_own_processes || !measured.named_by_harness)) {
      watch_heaps(trial, "memory", 1);
    }
    if (passes_.explain && estimate(measured, "gpu_memory")) watch_heaps(trial, "gpu_memory", 1);
    probed_ = index_of(trial) + 1;
    if (auto& profile = trial.sides[0].measured.profile) profile->placed = {};  // for pairs alone
  }

  void show(const char* activity, const Trial& current) {
    // A huge suite is summed up only now and then, or the sums would take quadratic time.
    if (shown_++ % (1 + trials_.size() / 200) != 0) return;
    double seconds_left = 0;
    for (std::size_t i = probed_; i < trials_.size(); ++i) {
      const int for_probes = passes_.explain && trials_[i].is_running() ? 3 : 0;
      seconds_left += (quotas_[i].processes_left(trials_[i]) + for_probes) *
                      quotas_[i].seconds_per_process(trials_[i]);
    }
    progress_.show(fmt::format("{} {}", activity, current.plan().id), seconds_left);
  }

  void collect(Trial& trial, Report& report) const {
    Case& measured = trial.sides[0].measured;
    if (trial.is_running() && measured.processes.empty()) return;
    if (trial.is_running() && !trial.is_done) {
      const int left = quotas_[index_of(trial)].processes_left(trial);
      measured.notes.push_back(fmt::format("interrupted after {} of {} processes",
                                           measured.processes.size(), trial.rounds + left));
    }
    // A scenario's own variables describe that scenario alone.
    for (const auto& [key, value] : measured.environment) {
      if (!key.starts_with("env.")) report.environment.emplace(key, value);
    }
    report.cases.push_back(std::move(measured));
  }

  std::deque<ProcessQuota> quotas_;
  std::size_t shown_ = 0, probed_ = 0;
};

}  // namespace

Report run_suite(const std::vector<CasePlan>& plans, const PassOptions& options, GpuStatus& gpu) {
  return with_piped_input([&] {
    Progress progress;
    return SingleRun(plans, options, gpu, progress).run();
  });
}

}  // namespace slowdiff
