#include "app/cli/planning.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "app/cli/metric_check.hpp"
#include "app/cli/project.hpp"
#include "app/git/checkout.hpp"
#include "app/passes/count_pass.hpp"
#include "app/runner/known_secrets.hpp"
#include "app/runner/suite_plans.hpp"
#include "app/suites/harness.hpp"
#include "probes/process/interrupt.hpp"
#include "reports/compare/direction.hpp"
#include "support/error.hpp"
#include "support/output_file.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

void apply_overrides(const Options& options, std::vector<CasePlan>& plans) {
  const std::map<std::string, double> thresholds = thresholds_in(options);
  for (CasePlan& plan : plans) {
    if (options.budget) plan.budget_seconds = parse_duration(*options.budget, "--budget");
    if (options.timeout) plan.timeout_seconds = parse_duration(*options.timeout, "--timeout");
    if (options.warmup) plan.warmup = parse_warmup(*options.warmup, "--warmup");
    if (thresholds.contains("")) plan.threshold = thresholds.at("");
  }
}

// Returns whether any plan is a command.
bool set_on_commands(std::vector<CasePlan>& plans, auto field, const auto& value) {
  bool has_command = false;
  for (CasePlan& plan : plans) {
    if (!std::holds_alternative<CommandWorkload>(plan.workload)) continue;
    plan.*field = value;
    has_command = true;
  }
  return has_command;
}

void choose_suite(const SuiteChoice& choice, std::vector<CasePlan>& plans) {
  const bool has_command = set_on_commands(plans, &CasePlan::suite, choice);
  if (has_command || harness_of(choice) == nullptr) return;
  throw InputError(
      fmt::format("--suite {0} needs a command, as in: --suite {0} -- ./bench", choice.name));
}

void choose_steps(const StepMarks& marks, std::vector<CasePlan>& plans) {
  if (set_on_commands(plans, &CasePlan::steps, marks)) return;
  throw InputError("--steps needs a command, as in: --steps optimizer -- python train.py");
}

void check_way_of_running(const Options& options, const CasePlan& plan) {
  const Harness* harness = harness_of(plan.suite);  // it refuses an unknown one
  if (!plan.steps) return;
  if (harness != nullptr) {
    throw InputError(plan.suite.place +
                     ": a harness times its own benchmarks; leave out the steps");
  }
  for (const Metric& metric : named_in(options)) {
    if (!metric.is(Metric::Kind::kernel) && !metric.is_count()) continue;
    throw InputError("--metric " + metric.name +
                     " cannot tell steps apart; leave it out, or the steps");
  }
}

bool is_lower_better(const Options& options) {
  const std::string& better = *options.better;
  if (better != "higher" && better != "lower") {
    throw InputError(fmt::format("--better {}: {}", better, suggest(better, {"higher", "lower"})));
  }
  if (better == "higher" && options.metric && !names_metric(options, Metric::Kind::other) &&
      !names_metric(options, Metric::Kind::device_code)) {
    throw InputError(fmt::format(
        "--better higher: {} is better when lower; name a counter with --metric", *options.metric));
  }
  return better == "lower";
}

void check_one_subject(const Options& options) {
  if (options.command && !options.operands.empty()) {
    throw InputError(fmt::format("give scenarios or a command after \"--\", not both \"{}\" and {}",
                                 options.operands.front(), options.command->front()));
  }
  if (options.stmt && (options.command || !options.operands.empty())) {
    throw InputError(
        fmt::format("give --stmt or \"{}\", not both; code with spaces needs quotes around it",
                    options.command.value_or(options.operands).front()));
  }
  if (!options.stmt && (options.python || !options.setup.empty())) {
    throw InputError(fmt::format("{} goes with --stmt CODE, the Python statement to time; add that",
                                 options.python ? "--python" : "--setup"));
  }
  if (options.name && !options.command && !options.stmt) {
    throw InputError("--name names a command given after \"--\"; a scenario has its own \"name\"");
  }
}

std::vector<CasePlan> plan_subject(const Options& options, const PlanOptions& planning) {
  if (options.command) return plan_command(*options.command, options.name, planning);
  if (measures_the_project(options)) return plan_files(options.project->scenarios, planning);
  if (!options.stmt) return plan_scenarios(options.operands, planning);
  return plan_statement({*options.stmt, join(options.setup, "\n"), options.python}, options.name,
                        planning);
}

}  // namespace

bool names_subject(const Options& options) {
  return options.command || options.stmt || !options.operands.empty();
}

std::vector<CasePlan> plan_side(const Options& options, PairSide side,
                                const std::optional<Relocation>& relocation) {
  check_one_subject(options);
  PlanOptions planning{
      .settings = options.settings, .full = options.full, .relocation = relocation};
  if (options.copy) planning.relocation = {options.copy->users_root(), options.copy->root()};
  if (side != PairSide::none) {
    planning.side_settings = side == PairSide::base ? options.base : options.head;
    planning.other_side_settings = side == PairSide::base ? options.head : options.base;
  }
  auto plans = plan_subject(options, planning);
  for (const CasePlan& plan : plans) learn_secrets(plan);
  apply_overrides(options, plans);
  if (options.suite) choose_suite({*options.suite, "--suite"}, plans);
  if (options.steps) choose_steps(parse_steps(*options.steps, "--steps"), plans);
  for (const CasePlan& plan : plans) check_way_of_running(options, plan);
  return options.copy ? options.copy->with_own_build_folders(std::move(plans)) : plans;
}

Sides sides_by_settings(const Options& options) {
  if (!names_subject(options) && !measures_the_project(options)) {
    throw InputError("--base and --head need a scenario, --stmt, or a command after \"--\"");
  }
  const auto name_of = [](const auto& settings) {
    return settings.empty() ? "the defaults" : join(settings, " ");
  };
  return {{plan_side(options, PairSide::base), plan_side(options, PairSide::head)},
          name_of(options.base),
          name_of(options.head)};
}

SelectedCases plan_cases(const Options& options) {
  std::vector<CasePlan> plans = plan_side(options, PairSide::none);
  // Listing starts processes and makes folders, which Ctrl-C must not leave behind.
  if (std::ranges::any_of(plans, may_be_suite)) catch_interrupts();
  list_suites(plans);
  SelectedCases selected = select_cases(std::move(plans), selection_of(options));
  add_project_thresholds(options, selected.cases);
  return selected;
}

PairedPlans choose_pairs(const Options& options, PairedPlans planned) {
  list_suites(planned.base, planned.head);
  check_metric(options, planned.head);
  planned.shard = select_alike(planned.base, planned.head, selection_of(options));
  add_project_thresholds(options, planned.head);
  return planned;
}

Shard unbuilt_shard(const Options& options) {
  std::vector<CasePlan> plans = plan_side(options, PairSide::head);
  Selection selection = selection_of(options);
  if (std::ranges::any_of(plans, may_be_suite)) selection.filters.clear();
  return *select_cases(std::move(plans), selection).shard;
}

PassOptions pass_options(const Options& options) {
  PassOptions passes{.explain = !options.no_explain,
                     .quotes_source = !options.no_source,
                     .times_kernels = names_metric(options, Metric::Kind::kernel),
                     .gives_own_processes = names_metric(options, Metric::Kind::memory)};
  for (const Metric& metric : named_in(options)) {
    if (options.suite != "results") require_instrument(metric);
    if (metric.is_count()) passes.counted.push_back(metric);
  }
  if (options.trace_dir) passes.trace_dir = writable_folder(*options.trace_dir, "--trace-dir");
  return passes;
}

CompareOptions compare_options(const Options& options) {
  CompareOptions compare;
  if (options.better) compare.lower_is_better = is_lower_better(options);
  if (const std::vector<Metric> named = named_in(options); !named.empty()) {
    compare.names_metrics = true;
    compare.others.clear();
    for (const Metric& metric : named)
      compare.others.push_back(directed(metric, compare.lower_is_better));
    compare.metric = compare.others.front();
    compare.others.erase(compare.others.begin());
  }
  compare.thresholds = thresholds_in(options);
  if (const auto common = compare.thresholds.extract("")) compare.threshold = common.mapped();
  if (options.shard) compare.shard_count = parse_shard(*options.shard).count;
  return compare;
}

Selection selection_of(const Options& options) {
  return {options.filters, options.device.value_or("all"), options.shard};
}

void require_chosen_device(const Options& options, GpuStatus& gpu) {
  if (options.device != "gpu" || gpu.get().works()) return;
  throw InputError(fmt::format("--device gpu: no GPU works here: {}; slowdiff doctor tells more",
                               gpu.get().reason));
}

}  // namespace slowdiff
