#include "app/git/bisect.hpp"

#include <algorithm>

#include "app/cli/command.hpp"
#include "app/cli/git_job.hpp"
#include "app/cli/metric_check.hpp"
#include "app/cli/output.hpp"
#include "app/cli/planning.hpp"
#include "app/cli/working_copy.hpp"
#include "app/environments/bisect_environments.hpp"
#include "probes/process/interrupt.hpp"
#include "scenarios/command_text.hpp"
#include "scenarios/places.hpp"
#include "support/error.hpp"

namespace slowdiff {
namespace {

ExitCode exit_code_of(const Bisection& result) {
  if (result.names_a_cause()) return ExitCode::fine;
  const bool hidden_by_failures =
      result.diff.verdict == Verdict::failed || result.candidates.size() > 1;
  if (hidden_by_failures) return ExitCode::case_failed;
  const bool is_suspect = std::ranges::any_of(result.diff.cases, &CaseDiff::suspect);
  return is_suspect ? ExitCode::gate_condition : ExitCode::bad_input;
}

std::string identity_of_search(Options options, const CommitRange& range,
                               const ProjectFile* project) {
  options.outputs.clear();
  options.format.reset();
  options.rebuild = false;
  options.git = range.base + ".." + range.head;
  std::string text = current_folder() + command_line(words_for(options, bisect_command().options));
  std::vector<std::string> files = options.operands;
  if (project != nullptr) files.push_back(project->folder + "/" + project_file_name);
  for (const std::string& file : files) text += state_of_path(file, false);
  return text;
}

Bisection search_commits(const Options& typed, GpuStatus& gpu) {
  const Repository repository;
  const std::string given = base_or_range(typed, repository);
  const CommitRange range = repository.resolve_range(is_range(given) ? given : given + "..HEAD");
  const CommitPlanner planner(typed, repository, range);
  const GitJob job = planner.job();
  const SavedSearch saved(identity_of_search(typed, range, planner.options().project.get()));
  if (typed.rebuild) saved.forget();
  return bisect(repository, range, job, saved, gpu);
}

Bisection search_environments(const Options& typed, GpuStatus& gpu) {
  if (typed.build)
    throw InputError("--build builds the checkouts of --git GOOD..BAD; leave it out");
  const Options options = with_built_project(typed);
  Sides sides = sides_by_settings(options);
  EnvironmentJob job{
      .sides = std::move(sides.plans),
      .choose = [&](PairedPlans planned) { return choose_pairs(options, std::move(planned)); },
      .compare = compare_options(options),
      .passes = pass_options(options)};
  job.compare.base_name = sides.base_name;
  job.compare.head_name = sides.head_name;
  return bisect_environments(job, gpu);
}

ExitCode run_bisect(const Options& options) {
  const bool has_sides = !options.base.empty() || !options.head.empty();
  if (has_sides && options.git) {
    throw InputError(
        "bisect searches --git's commits, or the environments of --base and --head; give one");
  }
  if (!has_sides && !options.git && !users_project()) {
    throw InputError(
        "bisect needs a range, as in: slowdiff bisect --git v1.0..HEAD -- ./bench; or two "
        "environments, with --base and --head; or a slowdiff.json");
  }
  const Output output(options);
  check_metric(options);
  GpuStatus gpu;
  require_chosen_device(options, gpu);
  catch_interrupts();
  Bisection result = has_sides ? search_environments(options, gpu) : search_commits(options, gpu);
  const ExitCode code = exit_code_of(result);
  return output.emit(std::move(result), {code});
}

}  // namespace

Command bisect_command() {
  return {.name = "bisect",
          .summary = "find the commit or the package that made it slower",
          .forms = {"    with a slowdiff.json: the commits since its base",
                    "(SCENARIO | -- COMMAND...) --git GOOD..BAD [--build COMMAND]",
                    "--stmt CODE [--setup CODE] --git GOOD..BAD",
                    "(SCENARIO | --stmt CODE) --base K=V --head K=V"},
          .options = {"--git",     "--base",   "--head",      "--build",      "--plain-build",
                      "--format",  "-o",       "--threshold", "--metric",     "--better",
                      "--set",     "--filter", "--device",    "--full",       "--budget",
                      "--timeout", "--warmup", "--trace-dir", "--no-explain", "--no-source",
                      "--name",    "--suite",  "--steps",     "--stmt",       "--setup",
                      "--python",  "--rebuild"},
          .examples =
              {{"Which commit since v1.0 slowed the benchmark?",
                "slowdiff bisect --git v1.0..HEAD --build 'make -j' -- ./bench"},
               {"Which package of the new environment?",
                "slowdiff bisect s.json --base python=a/bin/python --head python=b/bin/python"}},
          .takes_command = true,
          .run = run_bisect};
}

}  // namespace slowdiff
