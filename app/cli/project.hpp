#pragma once

#include <memory>

#include "app/cli/options.hpp"
#include "app/git/repository.hpp"
#include "app/runner/paired_run.hpp"
#include "scenarios/project_file.hpp"

// What slowdiff.json adds to a command line.
namespace slowdiff {

using Project = std::shared_ptr<const ProjectFile>;

// That of the user's own files; null if there is none.
Project users_project();
// That which a commit holds in the same place; null if it has none.
Project project_at(const Repository& repository, const std::string& commit);

// With the project's metrics and their thresholds, where no flag gives them.
Options with_project(Options options, Project project);
// Whether the cases are the project's, since the command line names none.
bool measures_the_project(const Options& options);
// For a command that has nothing to measure. It shows a file to copy.
[[noreturn]] void ask_for_a_project(const std::string& other_ways);

// For the cases that have none from a flag or from their scenario.
void add_project_thresholds(const Options& options, std::vector<CasePlan>& plans);
// Notes on how the head's file measures more kindly than the base's, or measures something else.
// The plans have no thresholds from the files yet.
std::vector<std::string> notes_on_changed_project(const Options& typed, const ProjectFile& base,
                                                  const ProjectFile& head,
                                                  const PairedPlans& plans);

}  // namespace slowdiff
