#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "app/workers/launcher/output_digest.hpp"
#include "app/workers/launcher/shell_log.hpp"
#include "app/workers/protocol/serve.hpp"

namespace slowdiff {

struct CommandRun {
  Sample sample;
  int wait_status = 0;
  int signal_of_part = 0;  // that killed a part of a shell command
  std::uint64_t peak_memory_bytes = 0;
};

// A program that is started and timed again and again, with all that can be done once done once.
class LaunchedCommand {
 public:
  // Throws Refusal if the program is not found.
  LaunchedCommand(std::vector<std::string> argv, std::string cwd, const Variables& variables);
  LaunchedCommand(const LaunchedCommand&) = delete;
  LaunchedCommand& operator=(const LaunchedCommand&) = delete;

  // Times it from its exec to its exit. Throws Refusal if it cannot be started.
  // `meanwhile` is called once it has been started.
  CommandRun run(bool is_probed = false, const std::function<void()>& meanwhile = {});

  // Runs it with its standard output going into `digest`, through a pipe.
  CommandRun run_into(OutputDigest& digest);

  // Runs both at once on one CPU, where the scheduler has them take turns of a few milliseconds.
  // Only their CPU times mean anything.
  std::array<CommandRun, 2> run_in_turns_with(LaunchedCommand& other);

  std::optional<int> first_cpu;  // where it starts

 private:
  CommandRun launch(bool is_probed, int output, const std::function<void(pid_t)>& meanwhile);

  std::vector<std::string> argv_;
  Variables environment_, watched_environment_;
  std::optional<ShellLog> shell_log_;
  std::string cwd_, program_;
  std::vector<char*> argv_pointers_, script_pointers_, environment_pointers_, watched_pointers_;
};

}  // namespace slowdiff
