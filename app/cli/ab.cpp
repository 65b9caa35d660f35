#include <algorithm>

#include "app/cli/built_kernels.hpp"
#include "app/cli/command.hpp"
#include "app/cli/metric_check.hpp"
#include "app/cli/output.hpp"
#include "app/cli/planning.hpp"
#include "app/cli/shard_settings.hpp"
#include "app/suites/harness.hpp"
#include "probes/environment/machine.hpp"
#include "probes/process/interrupt.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

Sides sides_by_commands(const Options& options) {
  if (options.stmt) {
    throw InputError(
        "ab --stmt needs two sides: --base and --head, as in --base python=old/bin/python --head "
        "python=new/bin/python, or --git");
  }
  if (options.operands.size() != 2 || options.command) {
    throw InputError(
        "ab takes two commands, each in quotes, as in: slowdiff ab 'gzip -1 -c f' 'gzip -9 -c f'; "
        "or a scenario with --base and --head, or with --git");
  }
  const auto plan = [&](const std::string& command) {
    if (command.ends_with(".json") && command.find(' ') == std::string::npos) {
      throw InputError(command + " is no command: slowdiff diff compares stored files, and a " +
                       "scenario needs --base and --head, or --git");
    }
    Options one = options;
    one.operands.clear();
    one.command = std::vector{command};
    one.name = options.name.value_or(options.operands[1]);
    return plan_side(one, PairSide::none);
  };
  return {{plan(options.operands[0]), plan(options.operands[1])},
          options.operands[0],
          options.operands[1]};
}

Diff measure_sides(const Options& options, GpuStatus& gpu) {
  if (options.build) throw InputError("--build builds the checkouts of --git BASE..HEAD; add that");
  const bool by_settings = !options.base.empty() || !options.head.empty();
  const Sides sides = by_settings ? sides_by_settings(options) : sides_by_commands(options);
  CompareOptions compare = compare_options(options);
  compare.base_name = sides.base_name;
  compare.head_name = sides.head_name;
  const PassOptions passes = pass_options(options);
  const PairedPlans plans = choose_pairs(options, sides.plans);
  Progress progress;
  Diff diff = run_pairs(plans, compare, passes, gpu, progress).diff;
  const auto can_be_mixed = [](const Change& change) {
    return change.key.starts_with("package.") || change.key.starts_with("env.");
  };
  if (const auto count = std::ranges::count_if(diff.environment, can_be_mixed);
      by_settings && count > 1 && diff.verdict == Verdict::slower) {
    diff.notes.push_back(
        std::to_string(count) +
        " packages and variables differ, and the one that "
        "holds the time may be innocent. `slowdiff bisect` with the same --base and "
        "--head tries them apart.");
  }
  return diff;
}

Diff measure_commits(const Options& options, GpuStatus& gpu) {
  const Repository repository;
  const GitJob job = options.suite == device_code_suite ? built_kernels_job(options, repository)
                                                        : git_job(options, repository);
  const CommitRange range = repository.resolve_range(*options.git);
  if (options.base == options.head) repository.require_a_change(*options.git, range);
  Diff diff = compare_commits(repository, range, job, gpu);
  if (options.shard && diff.shards.empty()) diff.shards = {unbuilt_shard(options)};
  for (Shard& shard : diff.shards) {
    shard.settings = {{"base commit", range.base}, {"head commit", range.head}};
  }
  return diff;
}

ExitCode ab(const Options& options) {
  const Output output(options);
  const FailOn fail_on = parse_fail_on(options.fail_on);
  check_metric(options);
  GpuStatus gpu;
  require_chosen_device(options, gpu);
  const ShardSettings settings = shard_settings(options);
  catch_interrupts();
  Diff diff = options.git ? measure_commits(options, gpu) : measure_sides(options, gpu);
  for (Shard& shard : diff.shards) {
    shard.settings.insert(settings.begin(), settings.end());
    shard.environment = machine_environment();
  }
  const GateResult verdict = diff.partial ? GateResult() : gate(diff, fail_on);
  return output.emit(std::move(diff), verdict);
}

}  // namespace

Command ab_command() {
  return {
      .name = "ab",
      .summary = "compare two things now, in interleaved pairs",
      .forms = {"'BASE COMMAND' 'HEAD COMMAND'", "(SCENARIO | --stmt CODE) --base K=V --head K=V",
                "(SCENARIO | -- COMMAND...) --git BASE..HEAD [--build COMMAND]"},
      .options = {"--base",       "--head",      "--git",       "--build",  "--plain-build",
                  "--format",     "-o",          "--threshold", "--metric", "--better",
                  "--fail-on",    "--set",       "--filter",    "--shard",  "--device",
                  "--full",       "--budget",    "--timeout",   "--warmup", "--trace-dir",
                  "--no-explain", "--no-source", "--name",      "--suite",  "--steps",
                  "--stmt",       "--setup",     "--python"},
      .examples = {{"Is the second command slower, and why?",
                    "slowdiff ab 'gzip -1 -c data.txt' 'gzip -9 -c data.txt'"},
                   {"Two builds of a Google Benchmark suite",
                    "slowdiff ab ./old/bench ./new/bench"},
                   {"Two Python installations",
                    "slowdiff ab --stmt 'str(7)' --base python=python3.11 --head python=python3"},
                   {"A branch against main",
                    "slowdiff ab --git main..HEAD --build make -- ./bench"},
                   {"Its CUDA kernels' registers, spills and code, with no GPU",
                    "slowdiff ab --git main..HEAD --build make --suite cubin -- libkernels.so"}},
      .takes_command = true,
      .run = ab};
}

}  // namespace slowdiff
