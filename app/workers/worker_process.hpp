#pragma once

#include "app/workers/executor.hpp"
#include "app/workers/worker.hpp"
#include "probes/process/message.hpp"
#include "support/descriptor.hpp"

namespace slowdiff {

// A worker that is a fresh process, and is told what to do over a socket. Each request has the
// time-out to itself.
class WorkerProcess final : public Worker {
 public:
  WorkerProcess(const WorkerRecipe& recipe, double timeout_seconds);

  void begin_imports() override;
  void await_ready() override;
  void start() override;
  std::vector<Sample> sample(std::uint64_t calls, std::uint64_t count, double seconds) override;
  std::vector<Sample> sample_in_turns() override { return ask({"turns"}); }
  void finish() override;
  bool is_alive() const override { return is_alive_; }
  void dismiss() override;
  void await_exit() override;
  void choose_slot(std::size_t slot) override;
  void move_to_cpu(int cpu) override;
  void digest_next_output(const std::string& checkout) override;
  void look_for_python() override;
  const WorkerFacts& facts() const override { return facts_; }
  MemoryUse memory_use() const override;

  void start_commands_on(int cpu);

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
  std::uint64_t calls_made_ = 0;
  std::string unsent_, received_;
  std::optional<ExitStatus> command_status_;
  WorkerFacts facts_;
};

}  // namespace slowdiff
