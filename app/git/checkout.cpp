#include "app/git/checkout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "app/git/layouts.hpp"
#include "app/git/missing_files.hpp"
#include "app/git/stale_build.hpp"
#include "app/git/suspect.hpp"
#include "app/git/watched_build.hpp"
#include "probes/process/child.hpp"
#include "probes/process/interrupt.hpp"
#include "reports/compare/policy.hpp"
#include "scenarios/places.hpp"
#include "support/error.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

namespace fs = std::filesystem;

// The user's own, unless it would trouble a Makefile or a search path.
std::string folder_name(const Repository& repository) {
  const std::string name = file_name(repository.root());
  return name.empty() || name.find_first_of(" \t\n:;'\"\\$#%&()*?[") != std::string::npos
             ? "checkout"
             : name;
}

std::optional<std::string> failure_of(const ProcessSpec& build) {
  constexpr double timeout_seconds = 24 * 3600;
  Child child(build);
  const auto status = child.wait(timeout_seconds);
  if (status && status->ok()) return std::nullopt;
  return join({"--build " + (status ? status->describe() : "timed out"), child.output_tail()},
              "\n");
}

std::vector<CasePlan> plans_in(const Checkout& checkout, bool is_head, const GitJob& job) {
  std::vector<CasePlan> plans = checkout.with_own_build_folders(job.plan(checkout, is_head));
  // The scenario's folder may be one that git does not track.
  for (const CasePlan& plan : plans) {
    std::error_code ignored;
    if (plan.cwd.starts_with(checkout.root())) fs::create_directories(plan.cwd, ignored);
  }
  return plans;
}

PairedPlans chosen_from(const PairedPlans& planned, const Checkout& base, const Checkout& head,
                        const GitJob& job) {
  try {
    return job.choose(planned);
  } catch (const InputError& error) {
    std::string cause = note_on_missing_path(base, planned.base, error.what());
    if (cause.empty()) cause = note_on_missing_path(head, planned.head, error.what());
    throw InputError(join({error.what(), cause}, "\n"));
  }
}

void note_fixed_layouts(const Layouts& layouts, const GitJob& job, Diff& diff) {
  constexpr double usual_reach = 0.03;
  for (const CaseDiff& compared : diff.cases) {
    const std::string why = layouts.why_fixed(compared.id);
    if (why.empty() || compared.threshold >= usual_reach) continue;
    diff.notes.push_back(
        fmt::format("Each side ran in one layout, since {}. Where the linker puts code can alone "
                    "move a program by 2% or "
                    "more, so gate this one at 3% or more.",
                    job.is_build_plain ? "the build was plain" : why));
    return;
  }
}

Diff build_and_compare(const Repository& repository, const CommitRange& range, const GitJob& job,
                       GpuStatus& gpu) {
  Progress progress;
  const auto build = [&](Checkout& checkout) {
    if (!job.build.empty()) progress.say("building " + repository.describe(checkout.commit()));
    return checkout.build(job.build, job.is_build_plain);
  };
  Checkout base(repository, range.base);
  // A mistake in the scenario is better told before the builds than after.
  for (const bool is_head : {false, true}) job.plan(base, is_head);
  if (const auto failure = build(base)) return unbuilt_diff(repository, range, base, *failure, job);
  Checkout head(repository, range.head);
  if (const auto failure = build(head)) return unbuilt_diff(repository, range, head, *failure, job);
  return compare_checkouts(repository, base, head, job, gpu, progress).diff;
}

}  // namespace

Checkout::Checkout(const Repository& repository, std::string commit)
    : repository_(repository),
      commit_(std::move(commit)),
      parent_(std::make_unique<TemporaryFolder>("check a commit out", checkout_prefix)),
      root_(parent_->path() + "/" + folder_name(repository)),
      missing_submodules_(write_commit(repository, commit_, root_)),
      build_folders_(repository.root(), root_, folder()) {
  fs::create_directories(folder());
}

Checkout::~Checkout() {
  // Removing a large build takes time, and SIGKILL may follow a signal: the result is saved first.
  static std::vector<std::unique_ptr<TemporaryFolder>> removed_at_exit;
  if (interrupting_signal() != 0) removed_at_exit.push_back(std::move(parent_));
}

std::string Checkout::scratch(const char* name) const {
  std::string folder = parent_->path() + "/.slowdiff/" + name;
  fs::create_directories(folder);
  return folder;
}

std::optional<std::string> Checkout::build(Argv command, bool is_plain) {
  if (command.empty()) return std::nullopt;
  ProcessSpec process{.argv = std::move(command), .cwd = folder(), .streams = Streams::keep_both};
  build_folders_.redirect(process.argv, process.env);
  if (is_plain) return failure_of(process);
  const std::optional<std::string> failure = failure_of(watched(process, scratch("links")));
  // Beside nvcc's -G, which has them already, they give a warning that may be taken for an error.
  return failure && contains(*failure, "--generate-line-info") ? failure_of(process) : failure;
}

std::vector<CasePlan> Checkout::with_own_build_folders(std::vector<CasePlan> plans) const {
  BuildFolders folders = build_folders_;
  for (CasePlan& plan : plans) folders.redirect(plan);
  return plans;
}

PairedResult compare_checkouts(const Repository& repository, const Checkout& base,
                               const Checkout& head, const GitJob& job, GpuStatus& gpu,
                               Progress& progress) {
  if (const auto lack = lacking_submodule(base, head)) {
    throw InputError("--git: nothing was measured: " + *lack);
  }
  if (job.compare_files) {
    const std::string unbuilt = source_that_only_base_read(base, head, changed_files(base, head));
    Diff diff = job.compare_files(base, head);
    if (!unbuilt.empty()) mark_stale_build(unbuilt, diff);
    return {std::move(diff)};
  }
  const PairedPlans planned{plans_in(base, false, job), plans_in(head, true, job)};
  const PairedPlans plans = chosen_from(planned, base, head, job);
  const std::set<std::string> changed = changed_files(base, head);
  // The command may build too, so this is asked again after it has run.
  std::string unbuilt = source_that_only_base_read(base, head, changed);
  CompareOptions compare = job.compare;
  compare.base_name = repository.describe(base.commit());
  compare.head_name = repository.describe(head.commit());
  PassOptions passes = job.passes;
  for (const std::string& file : changed)
    passes.changed_files.push_back({base.root() + "/" + file, head.root() + "/" + file});
  Layouts layouts({base.links(), head.links()}, {base.scratch("layouts"), head.scratch("layouts")});
  const bool follows_layout =
      !job.build.empty() && compare.metric.depends_on_speed() && !compare.metric.is_gpus_clock();
  PairedResult result =
      run_pairs(plans, compare, passes, gpu, progress, follows_layout ? &layouts : nullptr);
  layouts.after_last_round();
  if (follows_layout) note_fixed_layouts(layouts, job, result.diff);
  if (job.checks_files) {
    if (unbuilt.empty()) unbuilt = source_that_only_base_read(base, head, changed);
    if (!unbuilt.empty()) mark_stale_build(unbuilt, result.diff);
    explain_missing_paths(base, head, planned, result.diff);
    mark_shadowed_cases(base, head, changed, plans, progress, result.diff);
  }
  if (std::string note = note_on_empty_submodules(head); !note.empty()) {
    result.diff.notes.push_back(std::move(note));
  }
  return result;
}

Diff unbuilt_diff(const Repository& repository, const CommitRange& range, const Checkout& broken,
                  const std::string& failure, const GitJob& job) {
  Diff diff{.verdict = Verdict::failed,
            .base_name = repository.describe(range.base),
            .head_name = repository.describe(range.head),
            .threshold = job.compare.threshold.value_or(policy::threshold),
            .metric = job.compare.metric};
  diff.cases.push_back(
      {.id = build_case_id,
       .verdict = Verdict::failed,
       .reason = fmt::format("{} does not build: {}", broken.commit().substr(0, 8), failure)});
  for (const std::string& cause :
       {note_on_missing_path(broken, job.build, broken.folder(), failure),
        note_on_empty_submodules(broken)}) {
    if (!cause.empty()) diff.cases.back().notes.push_back(cause);
  }
  return diff;
}

Diff compare_commits(const Repository& repository, const CommitRange& range, const GitJob& job,
                     GpuStatus& gpu) {
  // Asked first: after a signal, nothing may stand between a verdict and its output.
  const bool has_uncommitted_changes = repository.has_uncommitted_changes();
  Diff diff = build_and_compare(repository, range, job, gpu);
  if (!range.note.empty()) diff.notes.insert(diff.notes.begin(), range.note);
  if (has_uncommitted_changes) {
    diff.notes.emplace_back("Uncommitted changes are part of neither side.");
  }
  return diff;
}

}  // namespace slowdiff
