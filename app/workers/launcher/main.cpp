// Runs commands. It is small and static because a child's peak memory, as the kernel reports it,
// is never less than that of the process that started it.

#include <algorithm>
#include <cstdlib>
#include <map>
#include <optional>
#include <utility>

#include "app/workers/launcher/command.hpp"
#include "app/workers/launcher/marked_output.hpp"
#include "app/workers/protocol/serve.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

struct Slot {
  std::string cwd;
  Variables variables{"", {}};
  Message command_words, before_each_words;
  std::optional<MarkedOutput> marked;
  std::optional<LaunchedCommand> command, before_each;
};

CommandRun run_whole(LaunchedCommand& command, const RegionMarks& marks) {
  if (marks.begin) marks.begin();
  const CommandRun run = command.run(marks.begin != nullptr);
  if (marks.end) marks.end(1);
  return run;
}

// Holds a command in each slot, so that both sides of a pair start from the same process.
class Launcher final : public RequestHandler {
 public:
  void configure(const Message& request) override {
    const Message words(request.begin() + 1, request.end());
    if (request[0] == "slot") slot_ = &slots_[words.at(0)];
    if (request[0] == "cpu") cpu_ = std::stoi(words.at(0));
    if (request[0] == "cwd") slot_->cwd = words.at(0);
    if (request[0] == "variables") slot_->variables = {slot_->cwd, words};
    if (request[0] == "command") slot_->command_words = words;
    if (request[0] == "wrap")
      slot_->command_words.insert(slot_->command_words.begin(), words.begin(), words.end());
    slot_->variables.obey(request);
    if (request[0] == "hook") hook_folder_ = words.at(0);
    if (request[0] == "record") hook_python(slot_->variables, "SLOWDIFF_RECORD", words.at(0));
    if (request[0] == "digest") checkout_of_digest_ = words.at(0);
    if (request[0] == "signs") signs_ = make_memory_file();
    if (request[0] == "before_each") slot_->before_each_words = words;
    if (request[0] == "marks")
      slot_->marked = {words.at(0), words.at(1), std::stoul(words.at(2)), words.at(3)};
  }

  void start() override {}
  bool needs_warm_up() const override { return false; }

  Sample measure(std::uint64_t /*calls*/, const RegionMarks& marks) override {
    std::optional<LaunchedCommand> hooked;
    LaunchedCommand& command = next_command(hooked);
    const CommandRun run = checkout_of_digest_            ? run_and_digest(command)
                           : marks.begin && slot_->marked ? slot_->marked->run(command, marks)
                                                          : run_whole(command, marks);
    check_ending(run.wait_status, run.signal_of_part, "the command");
    if (signs_) reply_signs();
    peak_memory_bytes_ = std::max(peak_memory_bytes_, run.peak_memory_bytes);
    return run.sample;
  }

  std::vector<Sample> measure_in_turns() override {
    Slot& other = slots_[slot_ == &slots_["0"] ? "1" : "0"];
    std::vector<Sample> samples;
    LaunchedCommand& second = prepared(other.command, other.command_words, other);
    for (const CommandRun& run :
         prepared(slot_->command, slot_->command_words, *slot_).run_in_turns_with(second)) {
      if (run.wait_status != 0) return {};
      samples.push_back(run.sample);
    }
    return samples;
  }

  void after_samples() override {
    reply({"peak", std::to_string(std::exchange(peak_memory_bytes_, 0))});
  }

 private:
  void hook_python(Variables& variables, const char* task, const std::string& path) const {
    variables.put_first_in_list("PYTHONPATH", hook_folder_);
    variables.set(task, path);
  }

  LaunchedCommand& next_command(std::optional<LaunchedCommand>& hooked) {
    if (!slot_->before_each_words.empty()) {
      const CommandRun run = prepared(slot_->before_each, slot_->before_each_words, *slot_).run();
      check_ending(run.wait_status, run.signal_of_part, "before_each");
    }
    LaunchedCommand* command = &prepared(slot_->command, slot_->command_words, *slot_);
    if (signs_) {
      Variables variables = slot_->variables;
      hook_python(variables, "SLOWDIFF_SIGNS", path_for_children(signs_));
      command = &hooked.emplace(slot_->command_words, slot_->cwd, variables);
    }
    command->first_cpu = cpu_;
    return *command;
  }

  CommandRun run_and_digest(LaunchedCommand& command) {
    OutputDigest digest(*std::exchange(checkout_of_digest_, std::nullopt), slot_->cwd);
    const CommandRun run = command.run_into(digest);
    reply({"output", digest.finish()});
    return run;
  }

  void reply_signs() {
    const std::string text = read_to_end(std::exchange(signs_, {}).get());
    for (const std::string_view line : split_nonempty(text, '\n'))
      reply({"sign", std::string(line)});
  }

  // Looked up at first use, since a hook may be what makes the program.
  static LaunchedCommand& prepared(std::optional<LaunchedCommand>& command, const Message& words,
                                   const Slot& slot) {
    return command ? *command : command.emplace(words, slot.cwd, slot.variables);
  }

  std::map<std::string, Slot> slots_;
  Slot* slot_ = &slots_["0"];
  std::optional<int> cpu_;
  std::string hook_folder_;
  // These two are for the next run alone.
  std::optional<std::string> checkout_of_digest_;
  Descriptor signs_;
  std::uint64_t peak_memory_bytes_ = 0;
};

}  // namespace
}  // namespace slowdiff

int main() {
  slowdiff::Launcher launcher;
  return slowdiff::serve(launcher);
}
