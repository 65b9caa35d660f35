// Runs commands. It is small and static because a child's peak memory, as the kernel reports it,
// is never less than that of the process that started it.

#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <optional>
#include <utility>

#include "app/workers/launcher/command.hpp"
#include "app/workers/launcher/marked_output.hpp"
#include "app/workers/protocol/serve.hpp"

namespace slowdiff {
namespace {

struct Slot {
  std::string cwd;
  std::vector<std::string> variables;
  Message command_words, before_each_words;
  std::optional<MarkedOutput> marked;
  std::optional<LaunchedCommand> command, before_each;

  void append(const std::string& name, const std::string& text) {
    const char* inherited = std::getenv(name.c_str());
    std::string variable = name + "=" + (inherited != nullptr ? inherited : "");
    for (const std::string& given : variables) {
      if (given.starts_with(name + "=")) variable = given;
    }
    variables.push_back(variable + text);
  }
};

void check(const CommandRun& run, const std::string& what) {
  if (run.wait_status == 0 && run.signal_of_part == 0) return;
  if (run.wait_status == 0) {
    reply({"exit", "0", std::to_string(run.signal_of_part)});
    throw Refusal{"fail", "a part of " + what};
  }
  const bool killed = WIFSIGNALED(run.wait_status);
  reply({"exit", std::to_string(killed ? 0 : WEXITSTATUS(run.wait_status)),
         std::to_string(killed ? WTERMSIG(run.wait_status) : 0)});
  throw Refusal{"fail", what};
}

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
    if (request[0] == "variables") slot_->variables = words;
    if (request[0] == "command") slot_->command_words = words;
    if (request[0] == "wrap")
      slot_->command_words.insert(slot_->command_words.begin(), words.begin(), words.end());
    if (request[0] == "append") slot_->append(words.at(0), words.at(1));
    if (request[0] == "before_each") slot_->before_each_words = words;
    if (request[0] == "marks")
      slot_->marked = {words.at(0), words.at(1), std::stoul(words.at(2)), words.at(3)};
  }

  void start() override {}

  Sample measure(std::uint64_t /*calls*/, const RegionMarks& marks) override {
    LaunchedCommand& command = next_command();
    const CommandRun run = marks.begin && slot_->marked ? slot_->marked->run(command, marks)
                                                        : run_whole(command, marks);
    check(run, "the command");
    peak_memory_bytes_ = std::max(peak_memory_bytes_, run.peak_memory_bytes);
    return run.sample;
  }

  void observe_output(const std::string& checkout) override {
    OutputDigest digest(checkout, slot_->cwd);
    check(next_command().run_into(digest), "the command");
    reply({"output", digest.finish()});
  }

  void after_samples() override {
    reply({"peak", std::to_string(std::exchange(peak_memory_bytes_, 0))});
  }

 private:
  LaunchedCommand& next_command() {
    if (!slot_->before_each_words.empty()) {
      check(prepared(slot_->before_each, slot_->before_each_words).run(), "before_each");
    }
    LaunchedCommand& command = prepared(slot_->command, slot_->command_words);
    command.first_cpu = cpu_;
    return command;
  }

  // Looked up at first use, since a hook may be what makes the program.
  LaunchedCommand& prepared(std::optional<LaunchedCommand>& command, const Message& words) {
    return command ? *command : command.emplace(words, slot_->cwd, slot_->variables);
  }

  std::map<std::string, Slot> slots_;
  Slot* slot_ = &slots_["0"];
  std::optional<int> cpu_;
  std::uint64_t peak_memory_bytes_ = 0;
};

}  // namespace
}  // namespace slowdiff

int main() {
  slowdiff::Launcher launcher;
  return slowdiff::serve(launcher);
}
