#include <algorithm>

#include "app/cli/accepting.hpp"
#include "app/cli/built_kernels.hpp"
#include "app/cli/command.hpp"
#include "app/cli/metric_check.hpp"
#include "app/cli/output.hpp"
#include "app/cli/planning.hpp"
#include "app/cli/shard_settings.hpp"
#include "app/cli/variants.hpp"
#include "app/cli/working_copy.hpp"
#include "app/suites/harness.hpp"
#include "probes/environment/machine.hpp"
#include "probes/process/interrupt.hpp"
#include "scenarios/command_text.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

std::string command_to_repeat(Options options) {
  options.outputs.clear();
  options.format.reset();
  options.shard.reset();
  options.trace_dir.reset();
  options.rebuild = false;
  return "slowdiff ab " + command_line(words_for(options, ab_command().options));
}

// In a project, a command line that names no two sides compares the working tree with the base.
bool compares_commits(const Options& options) {
  if (options.git) return true;
  if (!options.base.empty() || !options.head.empty()) return false;
  const auto is_scenario = [](const std::string& word) { return word.ends_with(".json"); };
  if (options.operands.size() > 1 || !std::ranges::all_of(options.operands, is_scenario))
    return false;
  const Project project = users_project();
  if (!names_subject(options) && (!project || project->scenarios.empty())) {
    ask_for_a_project(
        "`slowdiff ab` then compares your working tree with main. Or give two commands, each in "
        "quotes, as in: slowdiff ab 'gzip -1 -c f' 'gzip -9 -c f'");
  }
  return project != nullptr;
}

Diff measure_sides(const Options& typed, GpuStatus& gpu) {
  if (typed.build) throw InputError("--build builds the checkouts of --git BASE..HEAD; add that");
  const Options options = with_built_project(typed);
  const bool by_settings = !options.base.empty() || !options.head.empty();
  CompareOptions compare = compare_options(options);
  const PassOptions passes = pass_options(options);
  const Sides sides = chosen_sides(options);
  compare.base_name = sides.base_name;
  compare.head_name = sides.head_name;
  Progress progress;
  Diff diff = run_pairs(sides.plans, compare, passes, gpu, progress).diff;
  diff.command = command_to_repeat(typed);
  accept_matching(options.accepted, diff);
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

CommitRange range_of(const Options& options, Repository& repository) {
  const std::string typed = base_or_range(options, repository);
  const bool needs_a_change = options.base == options.head;
  if (!is_range(typed)) {
    const auto is_ours = [&](const std::string& path) { return is_our_output(options, path); };
    return repository.range_to_working_tree(typed, needs_a_change, is_ours);
  }
  CommitRange range = repository.resolve_range(typed);
  if (needs_a_change) repository.require_a_change(typed, range);
  return range;
}

Diff measure_commits(const Options& typed, GpuStatus& gpu) {
  if (one_head_each(typed).size() > 1)
    throw InputError("--git has one head; give --head one value, with \\, for a comma in it");
  Repository repository;
  const CommitRange range = range_of(typed, repository);
  const CommitPlanner planner(typed, repository, range);
  const Options& options = planner.options();
  // Asked first: after a signal, nothing may stand between a verdict and its output.
  std::vector<std::string> accepted = repository.trailers(range, accept_trailer);
  accepted.insert(accepted.end(), options.accepted.begin(), options.accepted.end());
  const GitJob job =
      options.suite == device_code_suite ? built_kernels_job(planner, repository) : planner.job();
  Diff diff = compare_commits(repository, range, job, gpu);
  if (options.shard && diff.shards.empty()) diff.shards = {unbuilt_shard(options)};
  accept_matching(accepted, diff);

  Options pinned = typed;
  const bool is_committed = repository.working_tree_at(range.head) == nullptr;
  pinned.git = range.base.substr(0, 12) + (is_committed ? ".." + range.head.substr(0, 12) : "");
  diff.command = command_to_repeat(pinned);
  if (names_subject(typed) && !repository.prefix().empty())
    diff.command = command_line({"cd", repository.prefix()}) + " && " + diff.command;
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
  Diff diff =
      compares_commits(options) ? measure_commits(options, gpu) : measure_sides(options, gpu);
  for (Shard& shard : diff.shards) {
    shard.settings.insert(settings.begin(), settings.end());
    shard.environment = machine_environment();
  }
  const GateResult verdict = diff.partial ? GateResult() : gate(diff, fail_on);
  return output.emit(std::move(diff), verdict);
}

}  // namespace

Command ab_command() {
  return {.name = "ab",
          .summary = "compare two things now, in interleaved pairs",
          .forms = {"    with a slowdiff.json: the working tree against its base",
                    "'BASE COMMAND' 'HEAD COMMAND'...",
                    "(SCENARIO | --stmt CODE) --base K=V --head K=V",
                    "(SCENARIO | -- COMMAND...) --git A[..B] [--build COMMAND]"},
          .options = {"--base",       "--head",      "--git",       "--build",   "--plain-build",
                      "--format",     "-o",          "--threshold", "--metric",  "--better",
                      "--fail-on",    "--set",       "--filter",    "--shard",   "--device",
                      "--full",       "--budget",    "--timeout",   "--warmup",  "--trace-dir",
                      "--no-explain", "--no-source", "--name",      "--suite",   "--steps",
                      "--stmt",       "--setup",     "--python",    "--rebuild", "--accept"},
          .examples =
              {{"Did my work slow anything in slowdiff.json?", "slowdiff ab"},
               {"Is the second command slower, and why?",
                "slowdiff ab 'gzip -1 -c data.txt' 'gzip -9 -c data.txt'"},
               {"Two builds of a Google Benchmark suite", "slowdiff ab ./old/bench ./new/bench"},
               {"Two Python installations",
                "slowdiff ab --stmt 'str(7)' --base python=python3.11 --head python=python3"},
               {"A branch against main", "slowdiff ab --git main..HEAD --build make -- ./bench"},
               {"Its CUDA kernels' registers, spills and code, with no GPU",
                "slowdiff ab --git main..HEAD --build make --suite cubin -- libkernels.so"}},
          .takes_command = true,
          .run = ab};
}

}  // namespace slowdiff
