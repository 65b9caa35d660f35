#include "app/git/suspect.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "app/git/file_facts.hpp"
#include "app/git/shadowing.hpp"
#include "app/runner/hooks.hpp"
#include "app/suites/suite.hpp"
#include "app/workers/worker_process.hpp"
#include "probes/process/interrupt.hpp"
#include "probes/stacks/source_paths.hpp"
#include "probes/syscalls/opened_files.hpp"
#include "support/find_program.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

namespace fs = std::filesystem;

using Files = std::vector<std::string>;

CheckoutPair describe(const Checkout& base, const Checkout& head,
                      const std::set<std::string>& changed) {
  CheckoutPair pair{.original = fs::canonical(base.users_root()),
                    .roots = {base.root(), head.root()},
                    .changed = changed,
                    .created_ns = changed_at_ns(base.root() + "/.git/HEAD")};
  for (const std::string& root : pair.roots) {
    const std::string built = Git{root}.attempt({"ls-files", "-z", "--others"}).value_or("");
    for (const std::string_view path : split_nonempty(built, '\0')) pair.built.emplace(path);
  }
  return pair;
}

// Makes one call. Returns the programs and libraries that it is known to have used.
Files call_once(const CasePlan& plan, bool list_code) {
  const auto executor = executor_for(plan);
  WorkerProcess worker(executor->recipe(), timeout_of(plan));
  worker.start();
  worker.sample(1, 1, 0);
  Files code = list_code ? executor->code_files(worker.facts().pid) : Files();
  worker.finish();
  return code;
}

// What can be told where files cannot be watched.
Files files_named_by(const CasePlan& plan) {
  Files files = call_once(plan, true);
  const auto* command = std::get_if<CommandWorkload>(&plan.workload);
  const Suite* suite = suite_of(plan);
  if (command == nullptr && suite == nullptr) return files;
  Files named = command != nullptr ? command->argv : suite->command().words;
  const char* search = plan.env.contains("PATH") ? plan.env.at("PATH").c_str() : getenv("PATH");
  named[0] = find_program(named[0], plan.cwd, search).value_or("");
  for (const std::string& word : named) {
    std::error_code error;
    const fs::path file = fs::canonical(fs::path(plan.cwd) / word, error);
    if (fs::is_regular_file(file, error)) files.push_back(file);
  }
  return files;
}

std::string note_on(const Shadow& shadow, const CheckoutPair& checkouts) {
  std::string file = shadow.file;
  const char* remedy =
      "name it by a path from the current folder, and let PATH, PYTHONPATH and LD_LIBRARY_PATH "
      "lead there too, as in --set env.PYTHONPATH=src";
  if (shadow.installed) {
    remedy =
        "each build installs over the other's; have --build install inside its own checkout, "
        "as in python3 -m venv .venv && .venv/bin/pip install ., and run that copy";
  }
  for (int side = 0; side < 2; ++side) {
    if (!file.starts_with(checkouts.roots[side] + "/")) continue;
    file =
        (side == 0 ? "the base's " : "the head's ") + file.substr(checkouts.roots[side].size() + 1);
  }
  const std::string instead = shadow.hidden.empty()
                                  ? "nothing built in their own checkouts"
                                  : "not the " + shadow.hidden + " of their own checkouts";
  return fmt::format(
      "Both sides used {}, and {}, so the change was probably not measured. To fix it: {}.", file,
      instead, remedy);
}

class FileCheck {
 public:
  explicit FileCheck(const CheckoutPair& checkouts) : checkouts_(checkouts) {}

  void check(const std::array<const CasePlan*, 2>& plans, CaseDiff& compared) {
    std::array<Files, 2> used;
    std::map<std::string, std::int64_t> changed_at;
    try {
      // Both are set up before either runs, as when they were timed.
      for (const CasePlan* plan : plans) hooks_.enter(*plan, hook_outcome_);
      used[0] = files_used_by(*plans[0]);
      for (const std::string& file : used[0]) changed_at[file] = changed_at_ns(file);
      used[1] = files_used_by(*plans[1]);
    } catch (const CaseEnded& ending) {
      compared.notes.push_back("Which files each side uses was not checked: " + ending.reason);
      return;
    }
    // A file that each side writes for itself before using it is not one file.
    std::erase_if(used[1], [&](const std::string& file) {
      return changed_at.contains(file) && changed_at[file] != changed_at_ns(file);
    });
    if (const auto shadow = find_shadow(checkouts_, used)) {
      compared.suspect = true;
      compared.notes.push_back(note_on(*shadow, checkouts_));
    }
  }

  bool could_watch() const { return could_watch_; }

 private:
  Files files_used_by(const CasePlan& plan) {
    hooks_.enter(plan, hook_outcome_);
    std::optional<Files> files = files_opened_by([&] { call_once(plan, false); });
    could_watch_ = files.has_value();
    if (!files) files = files_named_by(plan);
    for (std::string& file : *files) file = source_of_bytecode(file);
    return std::move(*files);
  }

  const CheckoutPair& checkouts_;
  Case hook_outcome_;  // the timed pass has judged the hooks already
  Hooks hooks_;
  bool could_watch_ = true;
};

std::map<std::string, const CasePlan*> by_id(const std::vector<CasePlan>& plans) {
  std::map<std::string, const CasePlan*> found;
  for (const CasePlan& plan : plans) {
    if (executor_for(plan)->is_users_code()) found[plan.id] = &plan;
  }
  return found;
}

}  // namespace

void mark_shadowed_cases(const Checkout& base, const Checkout& head,
                         const std::set<std::string>& changed, const PairedPlans& plans,
                         Progress& progress, Diff& diff) {
  if (diff.partial || changed.empty()) return;
  try {
    const CheckoutPair checkouts = describe(base, head, changed);
    const auto bases = by_id(plans.base), heads = by_id(plans.head);
    FileCheck files(checkouts);
    std::map<const Suite*, const CaseDiff*> by_suite;
    for (CaseDiff& compared : diff.cases) {
      const bool passed = compared.base && compared.head && compared.verdict != Verdict::slower;
      if (!passed || !bases.contains(compared.id) || !heads.contains(compared.id)) continue;
      // One benchmark stands for its suite, whose processes all load the same program.
      const Suite* suite = suite_of(*heads.at(compared.id));
      if (const auto checked = by_suite.find(suite); checked != by_suite.end()) {
        compared.suspect |= checked->second->suspect;
        if (checked->second->suspect)
          compared.notes.push_back("It has the files of " + checked->second->id + ".");
        continue;
      }
      progress.show("checking the files of " + compared.id);
      files.check({bases.at(compared.id), heads.at(compared.id)}, compared);
      if (suite != nullptr) by_suite[suite] = &compared;
    }
    if (!files.could_watch()) {
      diff.notes.emplace_back(
          "Opened files cannot be watched here, which takes seccomp notifications (Linux 5.5). "
          "Only "
          "programs, their arguments and their libraries were checked for lying outside the "
          "checkouts.");
    }
  } catch (const Interrupted&) {
    diff.partial = true;
  }
}

}  // namespace slowdiff
