// Runs one program, and makes each of its steps a call.

#include <algorithm>
#include <fstream>
#include <tuple>
#include <utility>

#include "app/workers/protocol/operator_recording.hpp"
#include "app/workers/protocol/serve.hpp"
#include "app/workers/stepper/stepped_program.hpp"
#include "probes/process/clock.hpp"
#include "probes/tracing/spool/hand_over.hpp"

namespace slowdiff {
namespace {

constexpr double seconds_to_end = 5;  // after SIGTERM, as for a last checkpoint
constexpr double seconds_to_export = 30;
constexpr std::uint64_t most_recorded_steps = 30;

class Stepper final : public RequestHandler {
 public:
  ~Stepper() override { finish(); }

  void configure(const Message& request) override {
    const Message words(request.begin() + 1, request.end());
    if (request[0] == "cwd") command_.cwd = words.at(0);
    if (request[0] == "variables") command_.variables = {command_.cwd, words};
    command_.variables.obey(request);
    if (request[0] == "command") command_.argv = words;
    if (request[0] == "before_each") before_each_ = words;
    if (request[0] == "hook") hook_folder_ = words.at(0);
    if (request[0] == "steps") std::tie(kind_, name_) = std::pair(words.at(0), words.at(1));
    if (request[0] == "nvtx") nvtx_module_ = words.at(0);
    if (request[0] == "record") operators_folder_ = words.at(0);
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
    reply({"setup", number_word(start_up_seconds_)});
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

  void record_operators(double seconds) override {
    std::vector<pid_t> recorders = program_->processes();
    std::erase_if(recorders, [&](pid_t process) { return !has_left(process, ".ready"); });
    if (recorders.empty()) return;
    const auto toggle = [&] {
      for (const pid_t process : recorders) kill(process, operator_recording::toggle_signal);
    };
    program_->catch_up();
    if (!program_->await_step()) return;
    toggle();
    const std::uint64_t first = program_->steps;
    // The first step waits for the profiler to start.
    program_->await_step();
    for (const double end = monotonic_seconds() + seconds;
         program_->await_step() && monotonic_seconds() < end &&
         program_->steps < first + most_recorded_steps;) {
    }
    toggle();
    std::ofstream(operators_folder_ + operator_recording::calls_file) << program_->steps - first;
    program_->await_exit(seconds_to_export, [&] {
      return std::ranges::all_of(recorders, [&](pid_t process) {
        return has_left(process, ".json") || has_left(process, ".txt");
      });
    });
    step_ended_.reset();
  }

  void after_samples() override {
    hold();
    if (const auto bytes = program_->final_peak_bytes()) reply({"peak", std::to_string(*bytes)});
    if (kind_ == "optimizer" && program_->last_line() != "0") {
      reply({"counter", "gpu_memory", program_->last_line()});
    }
    reply({"steps", std::to_string(program_->steps)});
  }

  void finish() override {
    if (!program_) return;
    HandOver().ask();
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
  StepCommand hooked_command() const {
    StepCommand command = command_;
    Variables& variables = command.variables;
    if (kind_ == "line") command.pattern = name_;
    if (kind_ == "optimizer") variables.set("SLOWDIFF_OPTIMIZER", "1");
    if (kind_ == "nvtx") {
      variables.set("NVTX_INJECTION64_PATH", nvtx_module_);
      variables.set("SLOWDIFF_STEP_RANGE", name_);
    }
    if (!operators_folder_.empty()) variables.set("SLOWDIFF_OPERATORS", operators_folder_);
    const char* path = variables.find("PYTHONPATH");
    const bool is_hooked = path != nullptr && std::string_view(path).starts_with(hook_folder_);
    if (!is_hooked) variables.put_first_in_list("PYTHONPATH", hook_folder_);
    return command;
  }

  std::string what_was_missed() const {
    if (kind_ == "line") return "had printed no line that matches " + name_;
    if (kind_ == "nvtx") return "had closed no NVTX range named " + name_;
    return "no optimizer had stepped; --steps optimizer needs PyTorch 2, and Python without -I, "
           "-E or -S";
  }

  bool has_left(pid_t process, const char* ending) const {
    return access((operators_folder_ + "/" + std::to_string(process) + ending).c_str(), F_OK) == 0;
  }

  void set_up() {
    if (!before_each_.empty()) {
      SteppedProgram hook({before_each_, command_.variables, command_.cwd, "."});
      while (hook.await_step()) {
      }
    }
    const double started = monotonic_seconds();
    if (!program_.emplace(hooked_command()).await_step()) {
      throw Refusal{"fail", "the command ended, and " + what_was_missed()};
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
  std::string kind_, name_, hook_folder_, nvtx_module_, operators_folder_;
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
