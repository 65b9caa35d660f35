#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "app/cli/command.hpp"
#include "app/cli/help.hpp"
#include "app/cli/output.hpp"
#include "app/cli/parse.hpp"
#include "app/cli/working_copy.hpp"
#include "app/runner/known_secrets.hpp"
#include "probes/process/interrupt.hpp"
#include "support/error.hpp"

namespace slowdiff {
namespace {

const Command& command_named(const std::string& name) {
  std::vector<std::string> names;
  for (const Command& command : commands()) {
    if (command.name == name) return command;
    names.emplace_back(command.name);
  }
  throw InputError(fmt::format("unknown command \"{}\"; {}", name, suggest(name, names)));
}

bool is_help_flag(const std::string& word) {
  return word == "--help" || word == "-h";
}

void learn_typed_secrets(const Options& options) {
  for (const auto* settings : {&options.settings, &options.base, &options.head}) {
    for (const std::string& setting : *settings) known_secrets().learn_setting(setting);
  }
  known_secrets().learn_from(options.build.value_or(""));
  learn_secrets(options.command.value_or(Argv()));
}

ExitCode dispatch(const std::vector<std::string>& words) {
  if (words.empty()) throw InputError("a command is needed\n\n" + general_help());
  if (words[0] == "--version") {
    print("slowdiff " SLOWDIFF_VERSION "\n");
    return ExitCode::fine;
  }
  if (words[0] == "help" || is_help_flag(words[0])) {
    print(words.size() > 1 ? help_for(command_named(words[1])) : general_help());
    return ExitCode::fine;
  }
  const Command& command = command_named(words[0]);
  if (std::any_of(words.begin(), std::find(words.begin(), words.end(), "--"), is_help_flag)) {
    print(help_for(command));
    return ExitCode::fine;
  }
  const Options options = parse_options(command, {words.begin() + 1, words.end()});
  learn_typed_secrets(options);
  return command.run(options);
}

void prepare_process() {
  // A closed pipe or a file size limit then fails one write, and the result can still be saved.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
  // If a standard stream is closed, the next file opened must not take its number.
  for (int stream = 0; stream < 3; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

}  // namespace
}  // namespace slowdiff

int main(int argc, char** argv) {
  using namespace slowdiff;
  prepare_process();
  ExitCode code = ExitCode::bad_input;
  try {
    code = dispatch({argv + 1, argv + argc});
  } catch (const Interrupted&) {
    complain("interrupted");
  } catch (const BuildFailed& error) {
    complain(error.what());
    code = ExitCode::case_failed;
  } catch (const std::bad_alloc&) {
    complain("out of memory");
  } catch (const std::exception& error) {
    complain(error.what());
  }
  return interrupting_signal() != 0 ? 128 + interrupting_signal() : static_cast<int>(code);
}
