#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "app/workers/protocol/sample.hpp"
#include "probes/process/tree.hpp"
#include "reports/model/report.hpp"

namespace slowdiff {

// What a worker has said besides its samples.
struct WorkerFacts {
  pid_t pid = 0;  // of the process that runs the workload; not a wrapper script that started it
  Environment environment;
  Figures cold, work, counters;
  std::set<std::string> notes;
  std::string gpu_state;  // "ready", "no_driver" and so on, if a GPU was asked for
  std::optional<std::uint64_t> peak_memory_bytes, early_peak_bytes;
  std::optional<double> setup_seconds;
  bool own_clock = false;
  // The samples that `start` has taken, of a workload that says how often it may run.
  std::uint64_t fixed_samples = 0;
  double steps = 0;  // that a program has taken, timed or not
  std::string output_digest;
  std::string python;  // the interpreter that a command ran
  bool steps_an_optimizer = false;
};

// What runs a workload, as a driver sees it. Methods throw CaseEnded or Interrupted.
class Worker {
 public:
  virtual ~Worker() = default;

  // Has a Python worker import the packages that its set-up begins with, and returns at once.
  virtual void begin_imports() = 0;
  virtual void await_ready() = 0;
  // Sets the workload up.
  virtual void start() = 0;
  // Up to `count` samples of `calls` calls; at least one, and no new one after `seconds`.
  // A program that is measured by its steps gives none once it has ended.
  virtual std::vector<Sample> sample(std::uint64_t calls, std::uint64_t count, double seconds) = 0;
  // One sample of the chosen slot's command and one of the other's, which ran at once on one CPU.
  // Empty if either failed.
  virtual std::vector<Sample> sample_in_turns() = 0;
  // Verifies the result and tears the workload down.
  virtual void finish() = 0;

  // For a worker that serves several cases, each from `start` to `finish` or to its ending.
  virtual bool is_alive() const = 0;
  virtual void dismiss() = 0;
  // Gives it a chance to run its exit handlers, which may remove temporary files.
  virtual void await_exit() = 0;

  // These take effect with the next request.
  virtual void choose_slot(std::size_t slot) = 0;
  virtual void move_to_cpu(int cpu) = 0;
  // These hold for the next run of a command, and add to the facts. The path `checkout` is left out
  // of a digest.
  virtual void digest_next_output(const std::string& checkout) = 0;
  virtual void look_for_python() = 0;

  virtual const WorkerFacts& facts() const = 0;
  // The peak of the workload's largest process, and what all of them hold.
  virtual MemoryUse memory_use() const = 0;
};

}  // namespace slowdiff
