#include "app/git/missing_files.hpp"

#include <fmt/core.h>
#include <glob.h>

#include <algorithm>
#include <filesystem>

#include "app/git/file_facts.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

namespace fs = std::filesystem;

// --build may have fetched some.
std::vector<MissingSubmodule> empty_submodules(const Checkout& checkout) {
  std::vector<MissingSubmodule> empty = checkout.missing_submodules();
  std::erase_if(empty, [&](const MissingSubmodule& submodule) {
    std::error_code error;
    return !fs::is_empty(checkout.root() + "/" + submodule.path, error);
  });
  return empty;
}

std::string how_to_fetch(const Checkout& checkout, const MissingSubmodule& submodule) {
  if (submodule.is_checked_out) {
    return fmt::format("run `git -C {} fetch origin {}`",
                       fs::proximate(checkout.users_root() + "/" + submodule.path).string(),
                       submodule.commit);
  }
  return "run `git submodule update --init --recursive` (submodules: recursive in GitHub Actions, "
         "GIT_SUBMODULE_STRATEGY: recursive in GitLab CI)";
}

// Each word, and each part of one that is a script or an option with a value.
std::vector<std::string> possible_paths(const Argv& words) {
  std::vector<std::string> paths = words;
  for (std::string word : words) {
    std::ranges::replace_if(
        word, [](char letter) { return contains(" \t\n'\"=:,;|&<>()@", {&letter, 1}); }, '\0');
    for (const std::string_view part : split_nonempty(word, '\0')) paths.emplace_back(part);
  }
  std::erase_if(paths, [](const std::string& path) { return path.empty(); });
  return paths;
}

// The first file that the path names, also as a shell's pattern; else empty.
std::string first_match(const fs::path& path) {
  std::error_code error;
  if (fs::exists(path, error)) return path;
  glob_t matches{};
  std::string first = glob(path.c_str(), 0, nullptr, &matches) == 0 ? matches.gl_pathv[0] : "";
  globfree(&matches);
  return first;
}

struct MissingPath {
  std::string word, users_file;
};

std::vector<MissingPath> missing_paths(const Checkout& checkout, const Argv& words,
                                       const std::string& cwd) {
  std::vector<MissingPath> missing;
  for (const std::string& word : possible_paths(words)) {
    const bool is_ours = word.starts_with(checkout.root() + "/");
    if (!is_ours && (word.starts_with('/') || !cwd.starts_with(checkout.root()))) continue;
    const std::string path = fs::path(cwd) / word;
    const fs::path users = checkout.users_root() + path.substr(checkout.root().size());
    const std::string users_file = first_match(users.lexically_normal());
    if (users_file.empty() || !first_match(path).empty()) continue;
    missing.push_back({is_ours ? path.substr(checkout.root().size() + 1) : word, users_file});
  }
  return missing;
}

Argv words_in(const CasePlan& plan) {
  Argv words;
  if (const auto* command = std::get_if<CommandWorkload>(&plan.workload)) words = command->argv;
  if (const auto* plugin = std::get_if<PluginWorkload>(&plan.workload)) words = {plugin->path};
  if (const auto* python = std::get_if<PythonWorkload>(&plan.workload)) {
    words = {python->interpreter, python->setup, python->stmt};
  }
  for (const Argv* hook : {&plan.before, &plan.before_each}) {
    words.insert(words.end(), hook->begin(), hook->end());
  }
  return words;
}

// A bare word, as in "make bench", may only happen to be the name of a folder or a program.
bool is_surely_a_path(const MissingPath& missing) {
  std::error_code error;
  return contains(missing.word, "/") ||
         (fs::is_regular_file(missing.users_file, error) && !is_binary(missing.users_file));
}

std::string note_on(const MissingPath& missing, const Checkout& checkout) {
  const bool is_working_tree = checkout.repository().working_tree_at(checkout.commit()) != nullptr;
  return fmt::format("{} is in your checkout, but not in that of {}, which {}. {}", missing.word,
                     checkout.name(),
                     is_working_tree ? "lacks what git ignores" : "has only what was committed",
                     is_binary(missing.users_file)
                         ? "Have --build make it."
                         : "Commit it, have --build make it, or name it by its absolute path, " +
                               missing.users_file);
}

// A pipeline or a loop succeeds without its input. What a command writes is there by now.
std::string note_on_unread_input(const Checkout& base, const Checkout& head, const CasePlan& plan) {
  const auto* command = std::get_if<CommandWorkload>(&plan.workload);
  if (command == nullptr) return "";
  for (const MissingPath& missing : missing_paths(head, command->argv, plan.cwd)) {
    const fs::path inside = fs::path(missing.users_file).lexically_relative(head.users_root());
    if (is_surely_a_path(missing) && first_match(base.root() / inside).empty()) {
      return note_on(missing, head);
    }
  }
  return "";
}

// A suite's benchmarks have ids of their own, and may be of any command.
std::string note_on_failure(const Checkout& checkout, const std::vector<CasePlan>& planned,
                            const CaseDiff& failed) {
  const auto own = std::ranges::find(planned, failed.id, &CasePlan::id);
  const auto plans = own == planned.end() ? std::span(planned) : std::span(own, 1);
  return note_on_missing_path(checkout, plans, failed.reason);
}

}  // namespace

std::optional<std::string> lacking_submodule(const Checkout& base, const Checkout& head) {
  for (const auto& [side, other] : {std::pair(&base, &head), {&head, &base}}) {
    for (const MissingSubmodule& submodule : empty_submodules(*side)) {
      // The user's own runs do without it too, and the commits do not differ in it.
      const bool is_unused =
          submodule.is_optional || std::ranges::count(other->missing_submodules(), submodule) > 0;
      if (is_unused && !submodule.is_checked_out) continue;
      return fmt::format("{} needs commit {:.8} of the submodule {}, which this clone lacks; {}",
                         side->name(), submodule.commit, submodule.path,
                         how_to_fetch(*side, submodule));
    }
  }
  return std::nullopt;
}

std::string note_on_empty_submodules(const Checkout& checkout) {
  const std::vector<MissingSubmodule> empty = empty_submodules(checkout);
  if (empty.empty()) return "";
  std::vector<std::string> paths(empty.size());
  std::ranges::transform(empty, paths.begin(), &MissingSubmodule::path);
  return fmt::format(
      "Submodules that this clone lacks were left empty: {}. If they are needed, {}.",
      join(paths, ", "), how_to_fetch(checkout, empty.front()));
}

std::string note_on_missing_path(const Checkout& checkout, const Argv& words,
                                 const std::string& cwd, const std::string& failure) {
  for (const MissingPath& missing : missing_paths(checkout, words, cwd)) {
    const bool is_named = std::ranges::count(possible_paths({failure}), missing.word) > 0;
    if (is_named || is_surely_a_path(missing)) return note_on(missing, checkout);
  }
  return "";
}

std::string note_on_missing_path(const Checkout& checkout, std::span<const CasePlan> plans,
                                 const std::string& failure) {
  for (const CasePlan& plan : plans) {
    std::string note = note_on_missing_path(checkout, words_in(plan), plan.cwd, failure);
    if (!note.empty()) return note;
  }
  return "";
}

void explain_missing_paths(const Checkout& base, const Checkout& head, const PairedPlans& planned,
                           Diff& diff) {
  for (CaseDiff& compared : diff.cases) {
    std::string note;
    if (compared.verdict == Verdict::failed) {
      note = note_on_failure(base, planned.base, compared);
      if (note.empty()) note = note_on_failure(head, planned.head, compared);
    } else if (compared.base && compared.head && compared.verdict != Verdict::slower) {
      const auto plan = std::ranges::find(planned.head, compared.id, &CasePlan::id);
      if (plan != planned.head.end()) note = note_on_unread_input(base, head, *plan);
      compared.suspect |= !note.empty();
    }
    if (!note.empty()) compared.notes.push_back(std::move(note));
  }
}

}  // namespace slowdiff
