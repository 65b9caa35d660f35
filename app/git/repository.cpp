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

std::optional<std::string> Repository::find_commit(const std::string& name) const {
  const std::string commit = (name.empty() ? "HEAD" : name) + "^{commit}";
  return try_git({"rev-parse", "--verify", "--quiet", "--end-of-options", commit});
}

std::string Repository::resolve(const std::string& name) const {
  if (auto hash = find_commit(name)) return *hash;
  throw InputError(
      fmt::format("--git: {} has no commit \"{}\"; {}", root_, name, how_to_get(name)));
}

std::string Repository::how_to_get(const std::string& name) const {
  const std::string start = name.substr(0, name.find_first_of("~^@"));
  const std::string remotes = git({"remote"});
  const bool is_hash =
      start.size() >= 7 && start.find_first_not_of("0123456789abcdef") == std::string::npos;
  if (remotes.empty() || start.empty() || is_hash || find_commit(start)) {
    return is_shallow() ? shallow_mend : "give a branch, tag or hash that git log shows";
  }
  std::string_view remote = split(remotes, '\n').front(), branch = start;
  for (const std::string_view known : split(remotes, '\n')) {
    if (find_commit(fmt::format("{}/{}", known, start))) {
      return fmt::format("did you mean {}/{}?", known, name);
    }
    if (known == "origin" && branch == start) remote = known;
    if (start.starts_with(fmt::format("{}/", known))) {
      remote = known;
      branch = std::string_view(start).substr(known.size() + 1);
    }
  }
  // A clone of one branch fetches no other, not even with --unshallow.
  return fmt::format(
      "if it is a branch that was not fetched, run `git fetch {} {}:{}{}`; for a tag, git fetch "
      "--tags{}",
      remote, branch, branch == start ? "" : "refs/remotes/", start,
      is_shallow() ? std::string(". Also, ") + shallow_mend : "");
}

bool Repository::is_shallow() const {
  return git({"rev-parse", "--is-shallow-repository"}) == "true";
}

CommitRange Repository::resolve_range(const std::string& range) const {
  const std::size_t dots = range.find("..");
  if (dots == std::string::npos) {
    throw InputError(fmt::format("--git: \"{0}\" is not a range; did you mean {0}..HEAD?", range));
  }
  const bool from_merge_base = range.compare(dots, 3, "...") == 0;
  CommitRange commits{resolve(range.substr(0, dots)),
                      resolve(range.substr(dots + (from_merge_base ? 3 : 2)))};
  if (!from_merge_base) return commits;
  if (const auto base = try_git({"merge-base", commits.base, commits.head})) {
    return {*base, commits.head};
  }
  throw InputError(
      fmt::format("--git {}: there is no merge base: {}. To compare the two as they are, write {}",
                  range, is_shallow() ? shallow_mend : "they have no commit in common",
                  std::string(range).erase(dots, 1)));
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
