#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "probes/process/child.hpp"
#include "scenarios/scenario.hpp"

namespace slowdiff {

// A place in a run of a wrapper, such as make, at which that starts a harness.
class WrapperStop {
 public:
  virtual ~WrapperStop() = default;
  // Brings the wrapper there, so that what it builds, writes or serves is in place, and gives the
  // process what the harness would get in this run. Throws CaseEnded.
  virtual void prepare(ProcessSpec& process) = 0;
  // What that has taken on average.
  virtual double seconds() const = 0;
};

// A program in a user's command, apart from what wraps it.
struct SuiteCommand {
  Argv wrapper;              // `env -C old`, or a shell: it runs the words that follow it
  Argv words;                // they pass what follows them on to the program
  Argv inner;                // the program and its arguments: `words`, unless those name a script
  std::string program_file;  // empty if it was not found
  Argv placement;            // the wrappers, such as taskset, that only say where and how it runs
  bool takes_arguments = true;  // false if nothing can be passed on to it

  std::string cwd;
  std::string folder;  // where the program runs, once its wrappers have moved
  std::map<std::string, std::string> env;
  double timeout_seconds = 0;
  std::shared_ptr<WrapperStop> stop;  // if it was found by watching a wrapper

  std::optional<std::string> variable(const std::string& name) const;
  bool is_shell_script() const;
  std::string program_name() const;
  // What runs `program`, such as `words` with some added, inside the wrapper. It is to be run at
  // once, since a `stop` is prepared for it.
  ProcessSpec running(const Argv& program, const Argv& more = {}) const;
  // Whether the program's file holds one of these texts.
  bool holds(std::initializer_list<std::string_view> markers) const;
};

// One for a plain command; several for a shell's line or script.
std::vector<SuiteCommand> commands_in(const CasePlan& plan);

// Those of the shell script that it is, or is given. Each is as the script starts it.
std::vector<SuiteCommand> commands_in_script(const SuiteCommand& command);

// The text of a file that is small enough to be a script, and otherwise nothing.
std::string script_at(const std::string& path);

// With the known wrappers moved from its `words`, and its program found.
SuiteCommand unwrapped(SuiteCommand command);

bool file_holds(const std::string& path, std::initializer_list<std::string_view> markers);

using OptionNames = std::initializer_list<std::string_view>;

// Of the last `--name=VALUE` or `--name VALUE`.
std::optional<std::string> option_value(const Argv& words, OptionNames names);
// Drops each of these options with its value.
Argv without_options(const Argv& words, OptionNames names);

}  // namespace slowdiff
