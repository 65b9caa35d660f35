#include "app/cli/working_copy.hpp"

#include <unistd.h>

#include "app/cli/output.hpp"
#include "app/cli/planning.hpp"
#include "app/cli/project.hpp"
#include "app/git/compare_commits.hpp"
#include "probes/process/interrupt.hpp"
#include "scenarios/places.hpp"

namespace slowdiff {
namespace {

struct WorkingCopy {
  Repository repository;
  std::optional<Checkout> checkout;
};

}  // namespace

Options with_built_project(const Options& typed) {
  if (names_subject(typed) || typed.no_project) return typed;
  Options options = with_project(typed, users_project());
  if (!measures_the_project(options) || options.project->build.empty()) return options;
  const ProjectFile& project = *options.project;
  plan_side(options, PairSide::base);  // its mistakes are told before anything is built
  catch_interrupts();
  std::optional<std::string> failure;
  if (access((checkout_around(project.folder) + "/.git").c_str(), F_OK) != 0) {
    failure = build_plainly({project.build, project.folder, {}, Streams::keep_both}).failure;
  } else {
    const auto copy = std::make_shared<WorkingCopy>();
    const std::string commit = copy->repository.record_working_tree(
        [&](const std::string& path) { return is_our_output(typed, path); });
    const BuildRecipe recipe{.command = project.build,
                             .folder = copy->repository.prefix_of(project.folder),
                             .is_cached = true,
                             .may_be_reused = !typed.rebuild};
    Progress progress;
    failure =
        build_with_progress(copy->checkout.emplace(copy->repository, commit, recipe), progress);
    options.copy = {copy, &*copy->checkout};
  }
  if (failure) throw BuildFailed(project.source + ": " + *failure);
  return options;
}

}  // namespace slowdiff
