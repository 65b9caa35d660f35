#include "app/git/repository.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "support/descriptor.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

struct TypedRange {
  std::string base, head;
  bool has_three_dots = false;
};

TypedRange split_range(const std::string& range) {
  const std::size_t dots = range.find("..");
  const bool has_three_dots = range.compare(dots, 3, "...") == 0;
  const auto or_head = [](const std::string& name) { return name.empty() ? "HEAD" : name; };
  return {or_head(range.substr(0, dots)), or_head(range.substr(dots + (has_three_dots ? 3 : 2))),
          has_three_dots};
}

}  // namespace

Repository::Repository() {
  std::string complaint;
  const auto root = git_.attempt({"rev-parse", "--show-toplevel"}, &complaint);
  if (!root) throw InputError("comparing commits needs to run inside a git checkout: " + complaint);
  prefix_ = git_.run({"rev-parse", "--show-prefix"});
  git_dir_ = git_.run({"rev-parse", "--absolute-git-dir"});
  git_.folder = *root;
  // Set when we run from a git hook. They would point a build's git at the user's own index.
  for (const char* name :
       {"GIT_DIR", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_PREFIX"}) {
    unsetenv(name);
  }
}

std::optional<std::string> Repository::find_commit(const std::string& name) const {
  const std::string commit = name + "^{commit}";
  return git_.attempt({"rev-parse", "--verify", "--quiet", "--end-of-options", commit});
}

std::string Repository::resolve(const std::string& name, const std::string& place) const {
  if (auto hash = find_commit(name)) return *hash;
  throw InputError(
      fmt::format("{}: {} has no commit \"{}\"; {}", place, root(), name, how_to_get(name)));
}

std::string Repository::how_to_get(const std::string& name) const {
  const std::string start = name.substr(0, name.find_first_of("~^@"));
  const std::string remotes = git_.run({"remote"});
  const bool is_hash =
      start.size() >= 7 && start.find_first_not_of("0123456789abcdef") == std::string::npos;
  if (remotes.empty() || start.empty() || is_hash || find_commit(start)) {
    return is_shallow() ? shallow_remedy : "give a branch, tag or hash that git log shows";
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
      is_shallow() ? std::string(". Also, ") + shallow_remedy : "");
}

bool Repository::is_shallow() const {
  return git_.run({"rev-parse", "--is-shallow-repository"}) == "true";
}

bool Repository::is_branch(const std::string& name) const {
  if (name == "FETCH_HEAD") {
    const std::string fetched = read_file(git_dir_ + "/FETCH_HEAD").value_or("");
    return contains(fetched.substr(0, fetched.find('\n')), "\tbranch '");
  }
  const std::string full =
      git_.attempt({"rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", name})
          .value_or("");
  return full.starts_with("refs/heads/") || full.starts_with("refs/remotes/");
}

CommitRange Repository::resolve_range(const std::string& range) const {
  const TypedRange typed = split_range(range);
  const std::string base = resolve(typed.base), head = resolve(typed.head);
  if (!typed.has_three_dots && !is_branch(typed.base)) return {base, head};
  const auto fork = git_.attempt({"merge-base", base, head});
  if (!fork && is_shallow()) {
    throw InputError(fmt::format(
        "--git {}: the merge base cannot be found: {}. To compare the two as they are, write "
        "{:.12}..{}",
        range, shallow_remedy, base, typed.head));
  }
  if (!fork && typed.has_three_dots) {
    throw InputError(fmt::format(
        "--git {}: there is no merge base: they have no commit in common. To compare the two as "
        "they are, write {}..{}",
        range, typed.base, typed.head));
  }
  if (!fork || fork == base) return {base, head};
  if (fork == head && !typed.has_three_dots) {
    return {base, head,
            fmt::format("{} has no commit that {} lacks, so the head is the older of the two.",
                        typed.head, typed.base)};
  }
  return {
      *fork, head,
      fmt::format("{0} has moved on since {1} left it, so the base is their merge base, {2:.8}. "
                  "To compare with {0} as it is now, write {3:.12}..{1}.",
                  typed.base, typed.head, *fork, base)};
}

const std::string& Repository::record_working_tree(WorkingTree::Filter left_out) {
  working_tree_ = std::make_unique<WorkingTree>(root(), std::move(left_out));
  git_.borrow_objects(working_tree_->objects());
  return working_tree_->commit();
}

const WorkingTree* Repository::working_tree_at(const std::string& commit) const {
  const bool is_it =
      working_tree_ && working_tree_->has_changes() && working_tree_->commit() == commit;
  return is_it ? working_tree_.get() : nullptr;
}

CommitRange Repository::range_to_working_tree(const std::string& name, bool needs_a_change,
                                              WorkingTree::Filter left_out) {
  const std::string tip = resolve(name);
  CommitRange range{resolve_range(name + (is_branch(name) ? "...HEAD" : "..HEAD")).base,
                    record_working_tree(std::move(left_out))};
  if (needs_a_change && range.base == range.head) {
    throw InputError(fmt::format(
        "nothing was measured: the working tree adds nothing to {}. Change a file, or give an "
        "older base, as in --git HEAD~. To compare a commit with itself, give --git HEAD..HEAD",
        name));
  }
  if (range.base != tip) {
    range.note = fmt::format(
        "{0} has moved on since your work left it, so the base is their merge base, {1:.8}. To "
        "compare with {0} as it is now, give --git {2:.12}.",
        name, range.base, tip);
  }
  return range;
}

std::string Repository::default_base() const {
  const auto of_origin = git_.attempt({"symbolic-ref", "--short", "refs/remotes/origin/HEAD"});
  for (const std::string name :
       {of_origin.value_or("").c_str(), "main", "master", "origin/main", "origin/master"}) {
    if (!name.empty() && find_commit(name)) return name;
  }
  throw InputError(
      "there is no main or master to compare with; name a branch as \"base\" in slowdiff.json, or "
      "after --git");
}

std::optional<std::string> Repository::file_at(const std::string& commit,
                                               const std::string& path) const {
  Git asked = git_;
  asked.input = commit + ":" + path + "\n";
  const std::string reply = asked.run({"cat-file", "--batch=%(objecttype)", "--follow-symlinks"});
  constexpr std::string_view found = "blob\n";
  return reply.starts_with(found) ? std::optional(reply.substr(found.size())) : std::nullopt;
}

std::vector<std::string> Repository::trailers(const CommitRange& range,
                                              const std::string& key) const {
  const std::string lines =
      git_.run({"log", fmt::format("--format=%(trailers:key={},valueonly,unfold)", key),
                range.base + ".." + range.head, "--"});
  const std::vector<std::string_view> values = split_nonempty(lines, '\n');
  return {values.begin(), values.end()};
}

void Repository::require_a_change(const std::string& range, const CommitRange& commits) const {
  const auto tree_of = [&](const std::string& commit) {
    return git_.run({"rev-parse", commit + "^{tree}"});
  };
  const bool adds_nothing =
      is_ancestor(commits.head, commits.base) || tree_of(commits.base) == tree_of(commits.head);
  if (adds_nothing && commits.head == find_commit("HEAD") && has_uncommitted_changes()) {
    throw InputError(fmt::format(
        "--git {}: nothing was measured: the head adds nothing to the base, and uncommitted "
        "changes are part of neither side; commit them first, or compare them with --git {}",
        range, split_range(range).base));
  }
  // One name twice asks for the machine's noise.
  if (const TypedRange typed = split_range(range);
      commits.base == commits.head && typed.base != typed.head) {
    throw InputError(
        fmt::format("--git {0}: nothing was measured: both sides would be {1:.8}. Commit the "
                    "change, or give an "
                    "older base, as in {2}~..{2}. To compare a commit with itself, write {2}..{2}",
                    range, commits.head, typed.head));
  }
}

std::string Repository::subject(const std::string& commit) const {
  return git_.run({"log", "-1", "--format=%s", commit, "--"});
}

std::string Repository::short_name(const std::string& commit) const {
  return working_tree_at(commit) != nullptr ? "the working tree" : commit.substr(0, 8);
}

std::string Repository::describe(const std::string& commit) const {
  if (working_tree_at(commit) != nullptr) return short_name(commit);
  return commit.substr(0, 8) + " " + subject(commit);
}

bool Repository::is_ancestor(const std::string& older, const std::string& newer) const {
  return git_.attempt({"merge-base", "--is-ancestor", older, newer}).has_value();
}

bool Repository::has_uncommitted_changes() const {
  return !git_.attempt({"status", "--porcelain", "--untracked-files=no"}).value_or("").empty();
}

std::vector<std::string> Repository::suspects(const std::string& bad,
                                              const std::vector<std::string>& good) const {
  std::vector<std::string> arguments{"rev-list", "--bisect-all", bad, "--not"};
  arguments.insert(arguments.end(), good.begin(), good.end());
  const std::string lines = git_.run(arguments);
  std::vector<std::string> commits;
  for (const std::string_view line : split(lines, '\n')) {
    if (!line.empty()) commits.emplace_back(line.substr(0, line.find(' ')));
  }
  return commits;
}

}  // namespace slowdiff
