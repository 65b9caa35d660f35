#include "app/git/checkout.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "app/git/suspect.hpp"
#include "probes/process/child.hpp"
#include "probes/process/interrupt.hpp"

namespace slowdiff {

namespace fs = std::filesystem;

Checkout::Checkout(const Repository& repository, std::string commit)
    : repository_(repository), commit_(std::move(commit)) {
  try {
    // Cut short, git would leave a locked worktree behind.
    const UninterruptedScope whole;
    repository_.git({"worktree", "add", "--quiet", "--detach", root(), commit_});
    fs::create_directories(folder());
  } catch (...) {
    remove();
    throw;
  }
}

Checkout::~Checkout() {
  remove();
}

void Checkout::remove() const {
  const UninterruptedScope cleaning_up;
  std::error_code ignored;
  fs::remove_all(root(), ignored);
  try {
    repository_.git({"worktree", "remove", "--force", "--force", root()});
  } catch (const std::exception&) {
    // It was never added.
  }
}

std::optional<std::string> Checkout::build(const Argv& command) const {
  constexpr double timeout_seconds = 24 * 3600;
  if (command.empty()) return std::nullopt;
  Child child({.argv = command, .cwd = folder(), .streams = Streams::keep_both});
  const auto status = child.wait(timeout_seconds);
  if (status && status->ok()) return std::nullopt;
  const std::string said = child.output_tail();
  return fmt::format("--build {}{}{}", status ? status->describe() : "timed out",
                     said.empty() ? "" : "\n", said);
}

PairedResult compare_checkouts(const Repository& repository, const Checkout& base,
                               const Checkout& head, const GitJob& job, GpuStatus& gpu,
                               Progress& progress) {
  PairedPlans plans{job.plan(base, false), job.plan(head, true)};
  for (const auto& [side, checkout] : {std::pair(&plans.base, &base), {&plans.head, &head}}) {
    // The scenario's folder may be one that git does not track.
    for (const CasePlan& plan : *side) {
      std::error_code ignored;
      if (plan.cwd.starts_with(checkout->root())) fs::create_directories(plan.cwd, ignored);
    }
  }
  plans = job.choose(std::move(plans));
  CompareOptions compare = job.compare;
  compare.base_name = repository.describe(base.commit());
  compare.head_name = repository.describe(head.commit());
  PairedResult result = run_pairs(plans, compare, job.passes, gpu, progress);
  if (job.checks_files) mark_shadowed_cases(repository, base, head, plans, progress, result.diff);
  if (!job.build.empty() && result.diff.threshold < 0.03) {
    result.diff.notes.emplace_back(
        "Where the linker puts code can alone move a rebuilt program by 2%, which pairing cannot "
        "remove. Gate rebuilt programs at 3% or more.");
  }
  return result;
}

Diff unbuilt_diff(const Repository& repository, const CommitRange& range, const Checkout& broken,
                  const std::string& failure, const GitJob& job) {
  Diff diff{.verdict = Verdict::failed,
            .base_name = repository.describe(range.base),
            .head_name = repository.describe(range.head),
            .threshold = job.compare.threshold.value_or(default_threshold),
            .metric = job.compare.metric};
  diff.cases.push_back(
      {.id = build_case_id,
       .verdict = Verdict::failed,
       .reason = fmt::format("{} does not build: {}", broken.commit().substr(0, 8), failure)});
  return diff;
}

Diff compare_commits(const Repository& repository, const CommitRange& range, const GitJob& job,
                     GpuStatus& gpu) {
  Progress progress;
  const Checkout base(repository, range.base);
  const Checkout head(repository, range.head);
  // A mistake in the scenario is better told before the builds than after.
  job.plan(base, false);
  job.plan(head, true);
  for (const Checkout* checkout : {&base, &head}) {
    if (!job.build.empty()) progress.say("building " + repository.describe(checkout->commit()));
    if (const auto failure = checkout->build(job.build)) {
      return unbuilt_diff(repository, range, *checkout, *failure, job);
    }
  }
  Diff diff = compare_checkouts(repository, base, head, job, gpu, progress).diff;
  if (repository.has_uncommitted_changes()) {
    diff.notes.emplace_back("Uncommitted changes are part of neither side.");
  }
  return diff;
}

}  // namespace slowdiff
