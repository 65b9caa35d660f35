#include "app/git/bisect.hpp"

#include <algorithm>

#include "app/cli/command.hpp"
#include "app/cli/metric_check.hpp"
#include "app/cli/output.hpp"
#include "app/cli/planning.hpp"
#include "probes/process/interrupt.hpp"
#include "support/error.hpp"

namespace slowdiff {
namespace {

ExitCode exit_code_of(const Bisection& result) {
  if (result.commit) return ExitCode::fine;
  const bool hidden_by_failures =
      result.diff.verdict == Verdict::failed || result.candidates.size() > 1;
  if (hidden_by_failures) return ExitCode::case_failed;
  const bool is_suspect = std::ranges::any_of(result.diff.cases, &CaseDiff::suspect);
  return is_suspect ? ExitCode::gate_condition : ExitCode::bad_input;
}

ExitCode run_bisect(const Options& options) {
  if (!options.git) {
    throw InputError("bisect needs a range, as in: slowdiff bisect --git v1.0..HEAD -- ./bench");
  }
  const Output output(options);
  check_metric(options);
  GpuStatus gpu;
  require_chosen_device(options, gpu);
  catch_interrupts();
  const Repository repository;
  const GitJob job = git_job(options, repository);
  Bisection result = bisect(repository, repository.resolve_range(*options.git), job, gpu);
  const ExitCode code = exit_code_of(result);
  return output.emit(std::move(result), {code});
}

}  // namespace

Command bisect_command() {
  return {
      .name = "bisect",
      .summary = "find the commit that made it slower",
      .forms = {"(SCENARIO | -- COMMAND...) --git GOOD..BAD [--build COMMAND]",
                "--stmt CODE [--setup CODE] --git GOOD..BAD"},
      .options = {"--git",     "--build",  "--format",    "-o",           "--threshold", "--metric",
                  "--better",  "--set",    "--filter",    "--device",     "--full",      "--budget",
                  "--timeout", "--warmup", "--trace-dir", "--no-explain", "--no-source", "--name",
                  "--suite",   "--stmt",   "--setup",     "--python"},
      .examples = {{"Which commit since v1.0 slowed the benchmark?",
                    "slowdiff bisect --git v1.0..HEAD --build 'make -j' -- ./bench"}},
      .takes_command = true,
      .run = run_bisect};
}

}  // namespace slowdiff
