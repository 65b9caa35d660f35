#include "app/git/git_command.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "probes/process/child.hpp"
#include "support/descriptor.hpp"
#include "support/error.hpp"
#include "support/strings.hpp"

namespace slowdiff {

void Git::borrow_objects(const std::string& objects) {
  const std::string quoted = replaced(replaced(objects, "\\", "\\\\"), "\"", "\\\"");
  env["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = "\"" + quoted + "\"";
}

std::optional<std::string> Git::attempt(std::vector<std::string> arguments,
                                        std::string* complaint) const {
  constexpr double timeout_seconds = 3600;
  // A split index would keep its larger half in the user's repository.
  for (const char* setting : {"core.hooksPath=/dev/null", "log.showSignature=false",
                              "core.splitIndex=false", "core.fsmonitor="}) {
    arguments.insert(arguments.begin(), {"-c", setting});
  }
  for (const std::string& setting : settings) arguments.insert(arguments.begin(), {"-c", setting});
  arguments.insert(arguments.begin(), {"git", "--no-optional-locks"});
  const Descriptor output = make_memory_file(), given = make_memory_file(input);
  Child child({.argv = arguments,
               .cwd = folder,
               .env = env,
               .descriptors = {{STDIN_FILENO, given.get()}, {STDOUT_FILENO, output.get()}}});
  const auto status = child.wait(timeout_seconds);
  if (!status || !status->ok()) {
    if (complaint != nullptr) *complaint = child.output_tail();
    return std::nullopt;
  }
  lseek(output.get(), 0, SEEK_SET);
  std::string text = read_to_end(output.get());
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

std::string Git::path_of(const char* name) const {
  return std::filesystem::path(folder) / run({"rev-parse", "--git-path", name});
}

std::string Git::run(std::vector<std::string> arguments) const {
  const std::string verb = arguments.front();
  std::string complaint;
  auto output = attempt(std::move(arguments), &complaint);
  if (!output) throw InputError(fmt::format("git {} failed: {}", verb, complaint));
  return *output;
}

}  // namespace slowdiff
