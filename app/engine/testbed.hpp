#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "app/suites/suite.hpp"
#include "app/workers/worker.hpp"
#include "probes/tracing/clock_watch.hpp"
#include "scenarios/scenario.hpp"

namespace slowdiff {

using Plans = std::span<const CasePlan* const>;

// What one process of a harness left behind.
struct HarnessOutput {
  std::optional<Report> report;
  std::string why_no_report;
  std::optional<CaseEnded> death;
  Sample usage;  // of the whole process
  std::optional<std::uint64_t> peak_memory_bytes;
};

// What one traced process gave of the time in which the GPU executed each call's work.
struct KernelTimes {
  std::vector<double> samples;        // per call
  std::uint64_t throttled_count = 0;  // of the samples that were dropped
  // The median clock, if every sample was throttled. All of them are kept then.
  std::optional<ThrottledClock> throttled_throughout;
  bool are_clocks_known = false;
  std::string failure;    // why there is no sample
  bool is_lost = false;   // the workload may have had work for the GPU, which was not recorded
  bool may_pass = false;  // another process may do better
};

// All that the engine and its drivers ask of the machine. Tests give them one with a virtual clock.
// Methods that run something throw CaseEnded or Interrupted.
class Testbed {
 public:
  virtual ~Testbed() = default;

  virtual double now() const = 0;
  virtual std::size_t random_below(std::size_t limit) = 0;
  virtual std::optional<int> current_cpu() const = 0;
  // How many times as long other programs make a computation take, as lately measured.
  virtual double measure_load() = 0;
  virtual double free_memory_bytes() const = 0;

  // Runs the hooks that this case needs before it can run. Both arguments outlive the testbed's
  // use.
  virtual void prepare(const CasePlan& plan, Case& measured) = 0;
  // One fresh worker, as `recipe_of` describes.
  virtual std::unique_ptr<Worker> launch(Plans plans) = 0;
  // What a worker that is alive, and has run the case, has loaded.
  virtual Environment libraries_of(const CasePlan& plan, const Worker& worker) = 0;
  // The interpreter of Python among its processes, or "".
  virtual std::string python_of(const CasePlan& plan, const Worker& worker) = 0;
  // Runs a command once, and says whether it left the rest of the machine alone.
  virtual bool only_computes(const CasePlan& plan) = 0;
  // Runs the benchmarks that `selectors` choose from the suite of `plan`, in one fresh process.
  virtual HarnessOutput run_harness(const CasePlan& plan, std::span<const Argv> selectors,
                                    const Effort& effort, std::optional<int> cpu) = 0;
  virtual KernelTimes time_kernels(const CasePlan& plan, std::uint64_t calls_per_sample,
                                   double seconds) = 0;
};

}  // namespace slowdiff
