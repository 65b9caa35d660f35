#include <map>

#include "app/cli/command.hpp"
#include "app/cli/manual/manual.hpp"
#include "app/cli/output.hpp"
#include "support/error.hpp"

namespace slowdiff {
namespace {

ExitCode generate(const Options& options) {
  const std::map<std::string, std::string (*)()> writers{{"man", man_page},
                                                         {"bash", bash_completion},
                                                         {"zsh", zsh_completion},
                                                         {"fish", fish_completion}};
  if (options.operands.size() != 1 || !writers.contains(options.operands.front())) {
    throw InputError("generate takes one of man, bash, zsh and fish");
  }
  print(writers.at(options.operands.front())());
  return ExitCode::fine;
}

}  // namespace

Command generate_command() {
  return {.name = "generate",
          .summary = "print the man page, or completions for a shell",
          .forms = {"man|bash|zsh|fish"},
          .examples = {{"Complete commands in this shell", "source <(slowdiff generate bash)"}},
          .run = generate};
}

}  // namespace slowdiff
