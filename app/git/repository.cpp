#include "app/git/repository.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

#include "probes/process/child.hpp"
#include "support/descriptor.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace slowdiff {

Repository::Repository() {
  std::string complaint;
  const auto root = try_git({"rev-parse", "--show-toplevel"}, &complaint);
  if (!root) throw InputError("--git needs to run inside a git checkout: " + complaint);
  prefix_ = git({"rev-parse", "--show-prefix"});
  root_ = *root;
  // Set when we run from a git hook. They would point our worktrees at the user's own index.
  for (const char* name : {"GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_PREFIX"}) {
    unsetenv(name);
  }
}

std::optional<std::string> Repository::try_git(std::vector<std::string> arguments,
                                               std::string* complaint) const {
  constexpr double timeout_seconds = 3600;
  arguments.insert(arguments.begin(),
                   {"git", "--no-optional-locks", "-c", "core.hooksPath=/dev/null", "-c",
                    "log.showSignature=false"});
  const Descriptor output = make_memory_file();
  Child child({.argv = arguments, .cwd = root_, .descriptors = {{STDOUT_FILENO, output.get()}}});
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

std::string Repository::git(std::vector<std::string> arguments) const {
  const std::string verb = arguments.front();
  std::string complaint;
  auto output = try_git(std::move(arguments), &complaint);
  if (!output) throw InputError(fmt::format("git {} failed: {}", verb, complaint));
  return *output;
}

std::string Repository::resolve(const std::string& name) const {
  const std::string commit = (name.empty() ? "HEAD" : name) + "^{commit}";
  if (auto hash = try_git({"rev-parse", "--verify", "--quiet", "--end-of-options", commit})) {
    return *hash;
  }
  const bool is_shallow = git({"rev-parse", "--is-shallow-repository"}) == "true";
  throw InputError(
      fmt::format("--git: {} has no commit \"{}\"; {}", root_, name,
                  is_shallow ? "the clone is shallow, so fetch more with git fetch --unshallow"
                             : "give a branch, tag or hash that git log shows"));
}

CommitRange Repository::resolve_range(const std::string& range) const {
  const std::size_t dots = range.find("..");
  if (dots == std::string::npos) {
    throw InputError(fmt::format("--git: \"{0}\" is not a range; did you mean {0}..HEAD?", range));
  }
  const bool from_merge_base = range.compare(dots, 3, "...") == 0;
  CommitRange commits{resolve(range.substr(0, dots)),
                      resolve(range.substr(dots + (from_merge_base ? 3 : 2)))};
  if (from_merge_base) commits.base = git({"merge-base", commits.base, commits.head});
  return commits;
}

std::string Repository::subject(const std::string& commit) const {
  return git({"log", "-1", "--format=%s", commit, "--"});
}

std::string Repository::describe(const std::string& commit) const {
  return commit.substr(0, 8) + " " + subject(commit);
}

bool Repository::is_ancestor(const std::string& older, const std::string& newer) const {
  return try_git({"merge-base", "--is-ancestor", older, newer}).has_value();
}

bool Repository::has_uncommitted_changes() const {
  return !try_git({"status", "--porcelain", "--untracked-files=no"}).value_or("").empty();
}

std::vector<std::string> Repository::suspects(const std::string& bad,
                                              const std::vector<std::string>& good) const {
  std::vector<std::string> arguments{"rev-list", "--bisect-all", bad, "--not"};
  arguments.insert(arguments.end(), good.begin(), good.end());
  const std::string lines = git(arguments);
  std::vector<std::string> commits;
  for (const std::string_view line : split(lines, '\n')) {
    if (!line.empty()) commits.emplace_back(line.substr(0, line.find(' ')));
  }
  return commits;
}

}  // namespace slowdiff
