#include "app/git/bisect.hpp"

#include <algorithm>

#include "app/cli/command.hpp"
#include "app/cli/metric_check.hpp"
#include "app/cli/output.hpp"
#include "app/cli/planning.hpp"
#include "app/environments/bisect_environments.hpp"
#include "probes/process/interrupt.hpp"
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

Bisection search_commits(const Options& options, GpuStatus& gpu) {
  const Repository repository;
  const GitJob job = git_job(options, repository);
  return bisect(repository, repository.resolve_range(*options.git), job, gpu);
}

Bisection search_environments(const Options& options, GpuStatus& gpu) {
  if (options.build)
    throw InputError("--build builds the checkouts of --git GOOD..BAD; leave it out");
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
  if (!has_sides && !options.git) {
    throw InputError(
        "bisect needs a range, as in: slowdiff bisect --git v1.0..HEAD -- ./bench; or two "
        "environments, with --base and --head");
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
          .forms = {"(SCENARIO | -- COMMAND...) --git GOOD..BAD [--build COMMAND]",
                    "--stmt CODE [--setup CODE] --git GOOD..BAD",
                    "(SCENARIO | --stmt CODE) --base K=V --head K=V"},
          .options = {"--git",     "--base",   "--head",      "--build",      "--plain-build",
                      "--format",  "-o",       "--threshold", "--metric",     "--better",
                      "--set",     "--filter", "--device",    "--full",       "--budget",
                      "--timeout", "--warmup", "--trace-dir", "--no-explain", "--no-source",
                      "--name",    "--suite",  "--steps",     "--stmt",       "--setup",
                      "--python"},
          .examples =
              {{"Which commit since v1.0 slowed the benchmark?",
                "slowdiff bisect --git v1.0..HEAD --build 'make -j' -- ./bench"},
               {"Which package of the new environment?",
                "slowdiff bisect s.json --base python=a/bin/python --head python=b/bin/python"}},
          .takes_command = true,
          .run = run_bisect};
}

}  // namespace slowdiff
