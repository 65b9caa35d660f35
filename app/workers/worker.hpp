#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "app/workers/executor.hpp"
#include "app/workers/protocol/sample.hpp"
#include "probes/process/message.hpp"
#include "reports/model/report.hpp"
#include "support/descriptor.hpp"

namespace slowdiff {

// What a worker has said besides its samples.
struct WorkerFacts {
  Environment environment;
  Figures cold, work, counters;
  std::set<std::string> notes;
  std::string gpu_state;  // "ready", "no_driver" and so on, if a GPU was asked for
  std::optional<std::uint64_t> peak_memory_bytes;
  bool own_clock = false;
  // The samples that `start` has taken, of a workload that says how often it may run.
  std::uint64_t fixed_samples = 0;
};

// One fresh worker process, as the runner drives it. Each request has the time-out to itself.
// Methods throw CaseEnded or Interrupted.
class Worker {
 public:
  Worker(const WorkerRecipe& recipe, double timeout_seconds);

  // Has a Python worker import the packages that its set-up begins with, and returns at once.
  void begin_imports();
  void await_ready();
  // Sets the workload up.
  void start();
  // Up to `count` samples of `calls` calls; at least one, and no new one after `seconds`.
  std::vector<Sample> sample(std::uint64_t calls, std::uint64_t count, double seconds);
  // Runs a command once, untimed. Gives a digest of its standard output, less the path `checkout`.
  std::string digest_output(const std::string& checkout);
  // Verifies the result and tears the workload down.
  void finish();

  // For a worker that serves several cases, each from `start` to `finish` or to its ending.
  bool is_alive() const { return is_alive_; }
  void dismiss();
  // Gives it a chance to run its exit handlers, which may remove temporary files.
  void await_exit();

  // These take effect with the next request.
  void choose_slot(int slot);
  void move_to_cpu(int cpu);
  void start_commands_on(int cpu);

  // The process that runs the workload; not a wrapper script that started it.
  pid_t pid() const { return pid_; }
  const WorkerFacts& facts() const { return facts_; }

 private:
  void post(const Message& request);
  std::vector<Sample> ask(const Message& request);
  Message next_reply(double deadline);
  Sample sample_from(const Message& reply);
  void take_note(const Message& reply);
  [[noreturn]] void end(CaseEnded ending);

  Descriptor link_;
  std::optional<Child> child_;
  double timeout_seconds_;
  Scope scope_;
  bool serves_several_;
  bool is_alive_ = true;
  pid_t pid_ = 0;
  std::string unsent_, received_, output_digest_;
  std::optional<ExitStatus> command_status_;
  WorkerFacts facts_;
};

}  // namespace slowdiff
