#include "app/git/compare_commits.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "app/git/forge.hpp"
#include "app/git/layouts.hpp"
#include "app/git/missing_files.hpp"
#include "app/git/stale_build.hpp"
#include "app/git/suspect.hpp"
#include "probes/process/interrupt.hpp"
#include "reports/compare/layout_allowance.hpp"
#include "reports/compare/policy.hpp"
#include "reports/compare/verdict.hpp"
#include "scenarios/project_file.hpp"
#include "support/error.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

namespace fs = std::filesystem;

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

void allow_for_fixed_layouts(const Layouts& layouts, Diff& diff) {
  std::set<std::string> reasons;
  for (CaseDiff& compared : diff.cases) {
    const std::string why = layouts.why_fixed(compared.id);
    if (why.empty()) continue;
    reasons.insert(why);
    allow_for_layout(why, compared);
  }
  if (reasons.empty()) return;
  diff.verdict = overall_verdict(diff.cases);
  // Above that, few changes are so small that it matters.
  if (diff.threshold >= policy::threshold) return;
  diff.notes.push_back(
      fmt::format("Each side ran in one layout, since {}. So a change under {:.0f}% counts only "
                  "with its cause.",
                  *reasons.begin(), 100 * (policy::layout_reach - 1)));
}

Diff build_and_compare(const Repository& repository, const CommitRange& range, const GitJob& job,
                       GpuStatus& gpu) {
  Progress progress;
  Checkout base(repository, range.base, job.build(range.base));
  // A mistake in the scenario is better told before the builds than after.
  for (const bool is_head : {false, true}) job.plan(base, is_head);
  if (const auto failure = build_with_progress(base, progress))
    return unbuilt_diff(repository, range, base, *failure, job);
  Checkout head(repository, range.head, job.build(range.head));
  if (const auto failure = build_with_progress(head, progress))
    return unbuilt_diff(repository, range, head, *failure, job);
  Diff diff = compare_checkouts(repository, base, head, job, gpu, progress).diff;
  const auto origin = [](const Checkout& side) { return side.was_kept() ? "kept" : "built"; };
  if (!base.recipe().command.empty() || !head.recipe().command.empty())
    diff.builds = {origin(base), origin(head)};
  return diff;
}

}  // namespace

std::optional<std::string> build_with_progress(Checkout& checkout, Progress& progress) {
  if (!checkout.recipe().command.empty() && !checkout.was_kept()) {
    progress.say("building " + checkout.repository().describe(checkout.commit()));
    progress.show("building " + checkout.name());
  }
  std::optional<std::string> failure = checkout.build();
  if (!checkout.why_not_kept().empty())
    progress.say_once("The build is not kept: " + checkout.why_not_kept() + ".");
  return failure;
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
  for (const std::string& file : changed) {
    // A new one is only how the sides came to be compared.
    if (file_name(file) != project_file_name || fs::exists(base.root() + "/" + file))
      passes.changed_files.push_back({base.root() + "/" + file, head.root() + "/" + file});
  }
  std::optional<Layouts> layouts;
  if (!head.recipe().command.empty() && !head.recipe().is_plain &&
      compare.metric.depends_on_speed() && !compare.metric.is_gpus_clock()) {
    layouts.emplace(base, head);
  }
  PairedResult result =
      run_pairs(plans, compare, passes, gpu, progress, layouts ? &*layouts : nullptr);
  if (layouts) {
    layouts->after_last_round();
    allow_for_fixed_layouts(*layouts, result.diff);
  }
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
  diff.cases.push_back({.id = build_case_id,
                        .verdict = Verdict::failed,
                        .reason = fmt::format("{} does not build: {}", broken.name(), failure)});
  for (const std::string& cause :
       {note_on_missing_path(broken, broken.recipe().command, broken.build_folder(), failure),
        note_on_empty_submodules(broken)}) {
    if (!cause.empty()) diff.cases.back().notes.push_back(cause);
  }
  return diff;
}

Diff compare_commits(const Repository& repository, const CommitRange& range, const GitJob& job,
                     GpuStatus& gpu) {
  // Asked first: after a signal, nothing may stand between a verdict and its output.
  const bool has_uncommitted_changes =
      repository.working_tree_at(range.head) == nullptr && repository.has_uncommitted_changes();
  Diff diff = build_and_compare(repository, range, job, gpu);
  if (interrupting_signal() == 0) link_sources(repository, range.head, diff);
  if (!range.note.empty()) diff.notes.insert(diff.notes.begin(), range.note);
  if (has_uncommitted_changes) {
    diff.notes.emplace_back("Uncommitted changes are part of neither side.");
  }
  return diff;
}

}  // namespace slowdiff
