#include "app/runner/benchmark_process.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "app/runner/record.hpp"
#include "app/suites/listing.hpp"
#include "probes/environment/libraries.hpp"
#include "reports/stats/metric.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

using Driven = SuiteTraits::Driven;

// With more, the two sides of a pair would be measured needlessly far apart.
constexpr double work_per_start = 2;
constexpr std::size_t most_per_command_line = 100;
// Starting and ending a process accounts for this much.
constexpr double most_share_asleep = 0.03;

const BenchmarkWorkload& benchmark_of(const CasePlan& plan) {
  return std::get<BenchmarkWorkload>(plan.workload);
}

bool describes_machine_or_moment(const std::string& key) {
  constexpr std::string_view starts[] = {"run.", "cpu.", "host.", "os.", "context."};
  return std::ranges::any_of(starts, [&](auto start) { return key.starts_with(start); });
}

void drop_greeting(std::string_view last_line, std::string& said) {
  if (last_line.empty() || !contains(said, last_line)) return;
  const std::size_t end = said.find('\n', said.find(last_line));
  said = end == std::string::npos ? "" : said.substr(end + 1);
}

std::optional<std::uint64_t> calls_per_sample_of(const Case& result) {
  if (!result.processes.empty()) return result.processes[0].calls_per_sample;
  const auto wall = result.summaries.find("wall");
  return wall != result.summaries.end() ? wall->second.calls_per_sample : std::nullopt;
}

// Its harness took a slow first call for a measure of all, and so times too few at once.
bool is_batched_cold(const Case& result, const SuiteTraits& traits) {
  constexpr std::uint64_t ample_calls = 100;  // an empty loop is short at any count
  const auto calls = calls_per_sample_of(result);
  if (!calls || *calls >= ample_calls || !result.seconds) return false;
  const std::vector<double> samples = samples_of(result, "wall");
  const double warm = samples.empty() ? result.seconds->median : std::ranges::min(samples);
  return static_cast<double>(*calls) * warm < traits.least_batch_seconds;
}

void drop_first_call(Case& result) {
  if (result.processes.size() < 2 || result.processes[0].calls_per_sample != 1U) return;
  result.processes.erase(result.processes.begin());
}

}  // namespace

const Suite* suite_of(const CasePlan& plan) {
  const auto* benchmark = std::get_if<BenchmarkWorkload>(&plan.workload);
  return benchmark != nullptr ? benchmark->suite.get() : nullptr;
}

std::vector<std::vector<std::size_t>> batches_of(std::span<const WaitingBenchmark> waiting) {
  struct Filling {
    std::optional<std::size_t> batch;
    double seconds = 0;
    std::map<Argv, std::size_t> by_selector;
  };
  std::map<std::pair<const Suite*, const Suite*>, Filling> by_suites;
  std::vector<std::vector<std::size_t>> batches;
  for (std::size_t i = 0; i < waiting.size(); ++i) {
    const auto& [plan, other_side, seconds, wants_own_process] = waiting[i];
    const Suite* suite = suite_of(*plan);
    const bool runs_alone = wants_own_process || suite->is_counted(benchmark_of(*plan).selector);
    Filling& filling = by_suites[{suite, other_side ? suite_of(*other_side) : nullptr}];
    const bool has_room =
        filling.batch && (suite->traits().driven == Driven::as_worker ||
                          (filling.seconds < work_per_start * suite->start_seconds() &&
                           batches[*filling.batch].size() < most_per_command_line));
    const std::size_t chosen = has_room && !runs_alone ? *filling.batch : batches.size();
    const auto [place, is_new] = filling.by_selector.emplace(benchmark_of(*plan).selector, chosen);
    if (is_new && chosen == batches.size()) {
      batches.emplace_back();
      if (!runs_alone) filling.batch = chosen, filling.seconds = 0;
    }
    if (place->second == filling.batch) filling.seconds += seconds;
    batches[place->second].push_back(i);
  }
  return batches;
}

const Case* result_in(const Report& report, const BenchmarkWorkload& benchmark) {
  // Go's suffix for its CPUs cannot always be told from a part of the name.
  const std::string& name = benchmark.name;
  const auto is_cut = [&](const Case& result) {
    return report.source == "Go" && name.starts_with(result.id + "-");
  };
  auto found = std::ranges::find(report.cases, name, &Case::id);
  if (found == report.cases.end()) found = std::ranges::find_if(report.cases, is_cut);
  return found != report.cases.end() ? &*found : nullptr;
}

ProcessRun process_of(const Case& result) {
  ProcessRun run;
  for (const std::string& name : metrics_of(result)) {
    const Metric metric(name);
    std::vector<double> samples = samples_of(result, metric);
    if (samples.empty()) samples = {estimate(result, metric)->median};
    (metric.is_clock() ? run.*metric.traits.times : run.counter_samples[name]) = std::move(samples);
  }
  run.calls_per_sample = calls_per_sample_of(result);
  return run;
}

std::optional<double> iterations_of(const Case& result) {
  double iterations = 0;
  for (const ProcessRun& process : result.processes) {
    iterations +=
        static_cast<double>(process.samples.size() * process.calls_per_sample.value_or(0));
  }
  if (const auto wall = result.summaries.find("wall"); wall != result.summaries.end()) {
    iterations = static_cast<double>(wall->second.count.value_or(0) *
                                     wall->second.calls_per_sample.value_or(0));
  }
  return iterations > 0 ? std::optional(iterations) : std::nullopt;
}

BenchmarkProcess::BenchmarkProcess(std::span<const CasePlan* const> plans, const Effort& effort,
                                   int cpu) {
  run_once(plans, effort, cpu);
  // The first call may only have been preempted.
  if (!batched_cold(plans).empty()) run_once(plans, effort, cpu);
  for (bool is_warmer = true; is_warmer;) {
    is_warmer = false;
    for (const Argv& selector : batched_cold(plans)) {
      is_warmer |= suite_of(*plans.front())->outlast_first_call(selector, usage_.wall);
    }
    if (is_warmer) run_once(plans, effort, cpu);
  }
}

std::set<Argv> BenchmarkProcess::batched_cold(std::span<const CasePlan* const> plans) const {
  std::set<Argv> selectors;
  if (!report_ || death_) return selectors;
  for (const CasePlan* plan : plans) {
    const BenchmarkWorkload& benchmark = benchmark_of(*plan);
    const Case* result = result_in(*report_, benchmark);
    if (result != nullptr && !benchmark.suite->is_counted(benchmark.selector) &&
        is_batched_cold(*result, benchmark.suite->traits())) {
      selectors.insert(benchmark.selector);
    }
  }
  return selectors;
}

void BenchmarkProcess::run_once(std::span<const CasePlan* const> plans, const Effort& effort,
                                int cpu) {
  std::set<Argv> selectors;
  for (const CasePlan* plan : plans) selectors.insert(benchmark_of(*plan).selector);
  selections_ = selectors.size();
  const CasePlan& first = *plans.front();
  const SuiteProcess process =
      suite_of(first)->process(std::vector(selectors.begin(), selectors.end()), effort);
  try {
    Worker launcher(recipe_of(process, first), timeout_of(first));
    launcher.start();
    if (cpu >= 0) launcher.start_commands_on(cpu);
    usage_ = launcher.sample(1, 1, 0).front();
    if (selections_ == 1 && plans.size() == 1)
      peak_memory_bytes_ = launcher.facts().peak_memory_bytes;
  } catch (const CaseEnded& ending) {
    death_ = ending;
    drop_greeting(suite_of(first)->traits().greeting_end, death_->stderr_tail);
  }
  report_ = read_results(process.results, &why_no_report_);
  lacks_result_ = !report_ || std::ranges::any_of(plans, [&](const CasePlan* plan) {
    return result_in(*report_, benchmark_of(*plan)) == nullptr;
  });
  if (!report_ || death_) return;
  if (suite_of(first)->traits().isolates_first_call) {
    std::ranges::for_each(report_->cases, drop_first_call);
  }
  if (const auto more = suite_of(first)->retry_after(*report_, effort)) run_once(plans, *more, cpu);
}

const Case& BenchmarkProcess::result_of(const CasePlan& plan) const {
  const Case* result = report_ ? result_in(*report_, benchmark_of(plan)) : nullptr;
  const bool is_whole = suite_of(plan)->traits().driven == Driven::as_a_whole;
  if (result == nullptr && report_ && !is_whole && selections_ == 1) {
    // What holds it, such as its test case, may have ended before it.
    const auto ended = std::ranges::find_if(
        report_->cases, [](const Case& one) { return one.status != Status::ok; });
    if (ended != report_->cases.end()) result = &*ended;
  }
  if (death_ && death_->timed_out) throw CaseEnded(*death_);
  if (result != nullptr && result->status != Status::ok) {
    throw CaseEnded{result->status, result->reason, death_ ? death_->stderr_tail : ""};
  }
  // A harness that runs everything fails as a whole for one benchmark's sake.
  if (death_ && !(is_whole && result != nullptr && explains_failure(*report_))) {
    throw CaseEnded(*death_);
  }
  if (result != nullptr) return *result;
  if (report_) {
    throw CaseEnded{.reason =
                        "the harness listed it, but gave no result for it; check that it runs by "
                        "itself, under a name that is the same in every run"};
  }
  const std::string advice(suite_of(plan)->traits().unreadable_results_advice);
  if (advice.empty()) throw CaseEnded{.reason = why_no_report_};
  // The importer's own advice is for a file that the user wrote.
  throw CaseEnded{.reason = why_no_report_.substr(0, why_no_report_.find("; ")) + "; " + advice};
}

void BenchmarkProcess::record(const CasePlan& plan, ProcessRun run, Case& measured) const {
  if (measured.processes.empty()) {
    const SuiteCommand& command = suite_of(plan)->command();
    if (!command.program_file.empty()) {
      measured.environment.merge(
          describe_libraries(linked_libraries(command.program_file, command.cwd, command.env)));
    }
    for (const auto& [key, value] : report_->environment) {
      if (!describes_machine_or_moment(key)) measured.environment.emplace(key, value);
    }
    const Case& result = result_of(plan);
    measured.own_clock = result.own_clock;
    if (measured.id == result.id) measured.scenario = result.scenario;
    measured.params.insert(result.params.begin(), result.params.end());
  }
  if (!run.counter_samples.contains("memory")) run.peak_memory_bytes = peak_memory_bytes_;
  measured.processes.push_back(std::move(run));
}

std::optional<std::vector<double>> BenchmarkProcess::preempted_in(const ProcessRun& run) const {
  const double asleep = usage_.wall - usage_.own_cpu - usage_.run_queue;
  if (run.cpu_samples.size() != run.samples.size() || !run.gpu_samples.empty() ||
      !works_on_one_thread(usage_) || asleep > most_share_asleep * usage_.wall) {
    return std::nullopt;
  }
  const auto calls = static_cast<double>(run.calls_per_sample.value_or(1));
  std::vector<double> preempted;
  for (std::size_t i = 0; i < run.samples.size(); ++i) {
    preempted.push_back(
        std::clamp(run.samples[i] - run.cpu_samples[i], 0.0, usage_.run_queue / calls));
  }
  return preempted;
}

}  // namespace slowdiff
