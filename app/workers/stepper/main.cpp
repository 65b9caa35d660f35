// Runs one program, and makes each of its steps a call.

#include <utility>

#include "app/workers/protocol/serve.hpp"
#include "app/workers/stepper/stepped_program.hpp"
#include "probes/process/clock.hpp"

namespace slowdiff {
namespace {

constexpr double seconds_to_end = 5;  // after SIGTERM, as for a last checkpoint

class Stepper final : public RequestHandler {
 public:
  ~Stepper() override { finish(); }

  void configure(const Message& request) override {
    const Message words(request.begin() + 1, request.end());
    if (request[0] == "cwd") command_.cwd = words.at(0);
    if (request[0] == "variables") command_.variables = words;
    if (request[0] == "command") command_.argv = words;
    if (request[0] == "before_each") before_each_ = words;
    if (request[0] == "lines") command_.pattern = words.at(0);
    if (request[0] == "optimizer") command_.hook_folder = words.at(0);
    if (request[0] == "wrap") {
      command_.argv.insert(command_.argv.begin(), words.begin(), words.end());
      is_wrapped_ = true;
    }
    if (request[0] == "import") {
      takes_turns_ = true;
      set_up();
    }
  }

  void start() override {
    if (!program_) set_up();
    reply({"cold", "start_up", number_word(start_up_seconds_)});
    reply({"steps", std::to_string(program_->steps)});
  }

  Sample measure(std::uint64_t calls, const RegionMarks& marks) override {
    if (!step_ended_) await_whole_step();
    const std::uint64_t first = program_->steps;
    if (marks.begin) marks.begin();
    while (program_->steps < first + calls) await_step();
    // Quick steps, and those whose lines were buffered, end several at a time.
    program_->catch_up();
    const std::uint64_t steps = program_->steps - first;
    const double start = *std::exchange(step_ended_, monotonic_seconds());
    if (marks.end) marks.end(steps);
    return {
        .wall = (*step_ended_ - start) * static_cast<double>(calls) / static_cast<double>(steps),
        .step = static_cast<double>(first)};
  }

  void after_samples() override {
    hold();
    reply({"steps", std::to_string(program_->steps)});
  }

  void finish() override {
    if (!program_) return;
    const std::vector<pid_t> processes = program_->processes();
    if (is_wrapped_) {
      // A sampler writes its results on SIGINT, and can hang if the program dies under it.
      kill(processes.front(), SIGINT);
      program_->await_exit(seconds_to_end);
    }
    for (const int signal : {SIGTERM, SIGCONT}) {
      for (const pid_t process : processes) kill(process, is_wrapped_ ? SIGKILL : signal);
    }
    program_->await_exit(seconds_to_end);
    program_.reset();
  }

 private:
  void set_up() {
    if (!before_each_.empty()) {
      SteppedProgram hook({before_each_, command_.variables, command_.cwd, "."});
      while (hook.await_step()) {
      }
    }
    const double started = monotonic_seconds();
    if (!program_.emplace(command_).await_step()) {
      throw Refusal{"fail", command_.pattern.empty()
                                ? "the command ended, and no optimizer had stepped; --steps "
                                  "optimizer needs PyTorch 2, and Python without -I, -E or -S"
                                : "the command ended, and had printed no line that matches " +
                                      command_.pattern};
    }
    start_up_seconds_ = monotonic_seconds() - started;
    hold();
  }

  void hold() {
    if (takes_turns_) program_->send(SIGSTOP);
    step_ended_.reset();
  }

  // The step in which it was held is not timed: its sleeps, its I/O and its GPU went on meanwhile.
  void await_whole_step() {
    program_->catch_up();
    if (takes_turns_) program_->send(SIGCONT);
    await_step();
    program_->catch_up();
    step_ended_ = monotonic_seconds();
  }

  void await_step() {
    if (!program_->await_step()) throw NoMoreCalls();
  }

  StepCommand command_;
  Message before_each_;
  std::optional<SteppedProgram> program_;
  bool takes_turns_ = false, is_wrapped_ = false;
  double start_up_seconds_ = 0;
  std::optional<double> step_ended_;  // absent once the program has run on unwatched, or was held
};

}  // namespace
}  // namespace slowdiff

int main() {
  slowdiff::Stepper stepper;
  return slowdiff::serve(stepper);
}
