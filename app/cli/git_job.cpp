#include "app/cli/git_job.hpp"

#include <algorithm>

#include "app/cli/planning.hpp"
#include "app/runner/suite_plans.hpp"
#include "support/error.hpp"

namespace slowdiff {

CommitPlanner::CommitPlanner(const Options& typed, const Repository& repository,
                             const CommitRange& range)
    : typed_(typed), repository_(repository), range_(range) {
  const bool is_users = repository.working_tree_at(range.head) != nullptr;
  Project project = is_users ? nullptr : project_at(repository, range.head);
  if (!project) project = users_project();
  options_ = with_project(typed, project);
  projects_[range.head] = std::move(project);
}

// The head's file also serves a commit whose own has a mistake, or that could never be mended.
const Project& CommitPlanner::project_of(const std::string& commit) const {
  const auto [known, is_new] = projects_.try_emplace(commit, options_.project);
  try {
    if (Project own = is_new ? project_at(repository_, commit) : nullptr) known->second = own;
  } catch (const InputError& error) {
    mistakes_[commit] = error.what();
  }
  return known->second;
}

BuildRecipe CommitPlanner::recipe(const std::string& commit) const {
  const auto command_of = [&](const Project& project) {
    if (typed_.build) return command_argv(*typed_.build);
    return project ? project->build : Argv();
  };
  const Project& project = project_of(commit);
  BuildRecipe recipe{.command = command_of(project),
                     .folder = repository_.prefix(),
                     .is_plain = typed_.plain_build,
                     .is_cached = !typed_.plain_build && !command_of(options_.project).empty(),
                     .may_be_reused = !typed_.rebuild};
  if (project && (!typed_.build || measures_the_project(options_)))
    recipe.folder = repository_.prefix_of(project->folder);
  return recipe;
}

std::vector<CasePlan> CommitPlanner::plan(const Checkout& checkout, bool is_head) const {
  Options own = options_;
  if (const Project& project = project_of(checkout.commit());
      project && !project->scenarios.empty())
    own.project = project;
  auto plans = plan_side(own, is_head ? PairSide::head : PairSide::base,
                         Relocation{repository_.root(), checkout.root()});
  // So that a wrong filter is told before the builds, where that can be.
  if (!measures_the_project(own) && std::ranges::none_of(plans, may_be_suite))
    select_cases(plans, selection_of(own));
  return plans;
}

PairedPlans CommitPlanner::choose(PairedPlans planned) const {
  Options without_thresholds = options_;
  without_thresholds.project = nullptr;
  PairedPlans plans = choose_pairs(without_thresholds, std::move(planned));
  if (!options_.project) return plans;
  plans.notes =
      notes_on_changed_project(typed_, *project_of(range_.base), *options_.project, plans);
  if (mistakes_.contains(range_.base))
    plans.notes.push_back("The base uses the head's file, for a mistake in its own: " +
                          mistakes_[range_.base]);
  for (CasePlan& plan : plans.base) plan.threshold.reset();
  add_project_thresholds(options_, plans.head);
  return plans;
}

GitJob CommitPlanner::job() const {
  if (measures_the_project(options_)) {
    plan_side(options_, PairSide::head);  // its mistakes are told before anything is built
  } else if (!names_subject(options_)) {
    ask_for_a_project("Or give a scenario, --stmt, or a command after \"--\".");
  }
  return {
      .build = [this](const std::string& commit) { return recipe(commit); },
      .plan = [this](const Checkout& checkout, bool is_head) { return plan(checkout, is_head); },
      .choose = [this](PairedPlans planned) { return choose(std::move(planned)); },
      .compare = compare_options(options_),
      .passes = pass_options(options_)};
}

std::string base_or_range(const Options& options, const Repository& repository) {
  if (options.git) return *options.git;
  const Project project = users_project();
  if (!project || !project->base) return repository.default_base();
  const auto& [name, place] = *project->base;
  if (is_range(name)) throw InputError(place + " must be one branch, tag or hash, not a range");
  repository.resolve(name, place);
  return name;
}

}  // namespace slowdiff
