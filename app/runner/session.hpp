#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "app/device_code/launched_kernels.hpp"
#include "app/engine/loop.hpp"
#include "app/passes/extra_passes.hpp"
#include "app/runner/harness_watch.hpp"
#include "app/runner/local_testbed.hpp"

namespace slowdiff {

// What `run` and `ab` share: trials are timed on this machine, and then probed.
class Session : public TurnObserver {
 protected:
  Session(Metric metric, const PassOptions& passes, GpuStatus& gpu, Progress& progress)
      : metric_(std::move(metric)), passes_(passes), gpu_(gpu), progress_(progress) {}

  void add_trial(Plans plans);
  // Returns false after Ctrl-C.
  bool measure_and_probe();
  // Gives each trial its rule, once it is known which of them can run.
  virtual void appoint_rules() = 0;
  virtual void before_probes() {}
  virtual void probe(Trial& trial) = 0;
  // With a lead, probes are taken one at a time, until `is_enough` says so.
  void run_passes(Trial& trial, const std::optional<ProbeLead>& lead = std::nullopt,
                  const std::function<bool()>& is_enough = {});
  // After those, if at all.
  void count(Trial& trial);
  void watch_heaps(Trial& trial, const Metric& memory, std::uint64_t calls);
  // Of a pair: how the machine code of these kernels differs.
  void compare_kernels(Trial& trial, const BlamedKernels& kernels);

  void before_turn(Batch batch) override;
  void after_turn(Batch batch) override;

  std::size_t index_of(const Trial& trial) const { return &trial - trials_.data(); }

  Metric metric_;
  const PassOptions& passes_;
  GpuStatus& gpu_;
  Progress& progress_;
  std::vector<Trial> trials_;
  LocalTestbed testbed_;

 private:
  void end_cases_without_gpu();
  std::deque<ExtraPasses> passes_of(Trial& trial, const std::optional<ProbeLead>& lead);
  void on_each_side(Trial& trial, const std::function<void(std::size_t side)>& step);
  void suggest_steps(Trial& trial);

  std::optional<HarnessWatch> watch_;
};

}  // namespace slowdiff
