#include "app/git/stale_build.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "app/git/file_facts.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

namespace fs = std::filesystem;

void add_changes(const Checkout& base, const Checkout& head, const std::string& prefix,
                 const CommitRange& commits, std::set<std::string>& changed) {
  const Git git = prefix.empty() ? head.repository().git() : Git{head.root() + "/" + prefix};
  const std::string listing = git.attempt({"diff-tree", "-r", "-z", "--name-only",
                                           "--ignore-submodules=none", commits.base, commits.head})
                                  .value_or("");
  for (const std::string_view name : split_nonempty(listing, '\0')) {
    const std::string path = prefix + std::string(name);
    changed.insert(path);
    const auto submodule_commit = [&](const Checkout& side) -> std::optional<std::string> {
      std::error_code error;
      const std::string folder = side.root() + "/" + path;
      if (fs::is_symlink(folder, error) || !fs::exists(folder + "/.git", error)) return {};
      return Git{folder}.attempt({"rev-parse", "HEAD"});
    };
    const auto from = submodule_commit(base), to = submodule_commit(head);
    if (from && to) add_changes(base, head, path + "/", {*from, *to}, changed);
  }
}

}  // namespace

std::set<std::string> changed_files(const Checkout& base, const Checkout& head) {
  std::set<std::string> changed;
  add_changes(base, head, "", {base.commit(), head.commit()}, changed);
  return changed;
}

std::string source_that_only_base_read(const Checkout& base, const Checkout& head,
                                       const std::set<std::string>& changed) {
  std::string source;
  for (const std::string& path : changed) {
    if (!is_compiled_source(path)) continue;
    const std::optional<bool> in_head = was_read(head.root() + "/" + path);
    if (in_head == true) return "";
    if (in_head == false && was_read(base.root() + "/" + path) == true) source = path;
  }
  return source;
}

void mark_stale_build(const std::string& source, Diff& diff) {
  for (CaseDiff& compared : diff.cases) {
    if (!compared.base || !compared.head || compared.verdict == Verdict::slower) continue;
    compared.suspect = true;
    compared.notes.push_back(fmt::format(
        "The base's {0} was built, but nothing read the head's, so the head probably ran the "
        "base's build. To fix it: give the build a relative folder, which each checkout has to "
        "itself.",
        source));
  }
}

}  // namespace slowdiff
