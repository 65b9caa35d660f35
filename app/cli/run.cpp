#include "app/cli/command.hpp"
#include "app/cli/output.hpp"
#include "app/cli/planning.hpp"
#include "app/cli/shard_settings.hpp"
#include "app/cli/working_copy.hpp"
#include "app/runner/single_run.hpp"
#include "probes/process/interrupt.hpp"

namespace slowdiff {
namespace {

ExitCode run(const Options& typed) {
  const Output output(typed);
  const Options options = with_built_project(typed);
  const SelectedCases selected = plan_cases(options);
  GpuStatus gpu;
  require_chosen_device(options, gpu);
  const PassOptions passes = pass_options(options);
  const ShardSettings settings = shard_settings(options);

  catch_interrupts();
  Report report = run_suite(selected.cases, passes, gpu);
  if (selected.shard) report.shards = {*selected.shard};
  for (Shard& shard : report.shards) shard.settings = settings;
  const GateResult result = gate(report, {.lost = false});  // a signal has its own exit code
  return output.emit(std::move(report), result);
}

}  // namespace

Command run_command() {
  return {.name = "run",
          .summary = "measure scenarios or a command, and write a report",
          .forms = {"[SCENARIO...]     none: slowdiff.json's, or the quick suite",
                    "-- COMMAND [ARG...]", "--stmt CODE [--setup CODE] [--python PROGRAM]"},
          .options = {"--format",    "-o",          "--set",    "--filter",     "--shard",
                      "--device",    "--full",      "--budget", "--timeout",    "--warmup",
                      "--trace-dir", "--threshold", "--metric", "--no-explain", "--name",
                      "--suite",     "--steps",     "--stmt",   "--setup",      "--python",
                      "--rebuild",   "--no-project"},
          .examples = {{"Measure a command, and keep the report",
                        "slowdiff run -o base.json -- ./sort data.txt"},
                       {"Sweep a parameter", "slowdiff run --set n=1,6,9 -- gzip -{n} -c data.txt"},
                       {"One variant of a built-in", "slowdiff run serialize --set method=bulk"}},
          .takes_command = true,
          .run = run};
}

}  // namespace slowdiff
