#include "app/drivers/harness_process.hpp"

#include <algorithm>
#include <set>

#include "app/engine/sizing.hpp"
#include "app/suites/listing.hpp"
#include "probes/environment/libraries.hpp"
#include "reports/model/tools.hpp"
#include "reports/stats/metric.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

using Driven = SuiteTraits::Driven;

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

const Case* result_in(const Report& report, const BenchmarkWorkload& benchmark) {
  const std::string& name = benchmark.name;
  const auto is_cut = [&](const Case& result) {
    return tool_of(report).appends_cpu_count && name.starts_with(result.id + "-");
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

HarnessProcess::HarnessProcess(Testbed& testbed, Plans plans, const Effort& effort,
                               std::optional<int> cpu) {
  std::set<Argv> selectors;
  for (const CasePlan* plan : plans) selectors.insert(benchmark_of(*plan).selector);
  selectors_.assign(selectors.begin(), selectors.end());
  const Suite& suite = *suite_of(*plans.front());
  const auto run = [&] {
    for (std::optional next = effort; next;) {
      take(testbed.run_harness(*plans.front(), selectors_, *next, cpu), plans);
      if (!output_.report || output_.death) return;
      next = suite.retry_after(*output_.report, *next);
    }
  };
  run();
  // The first call may only have been preempted.
  if (!batched_cold(plans).empty()) run();
  for (bool is_warmer = true; is_warmer;) {
    is_warmer = false;
    for (const Argv& selector : batched_cold(plans)) {
      is_warmer |= suite.outlast_first_call(selector, output_.usage.wall);
    }
    if (is_warmer) run();
  }
}

std::set<Argv> HarnessProcess::batched_cold(Plans plans) const {
  std::set<Argv> selectors;
  if (!output_.report || output_.death) return selectors;
  for (const CasePlan* plan : plans) {
    const BenchmarkWorkload& benchmark = benchmark_of(*plan);
    const Case* result = result_in(*output_.report, benchmark);
    if (result != nullptr && !benchmark.suite->is_counted(benchmark.selector) &&
        is_batched_cold(*result, benchmark.suite->traits())) {
      selectors.insert(benchmark.selector);
    }
  }
  return selectors;
}

void HarnessProcess::take(HarnessOutput output, Plans plans) {
  output_ = std::move(output);
  const SuiteTraits& traits = suite_of(*plans.front())->traits();
  if (plans.size() > 1) output_.peak_memory_bytes.reset();
  if (output_.death) drop_greeting(traits.greeting_end, output_.death->stderr_tail);
  lacks_result_ = !output_.report || std::ranges::any_of(plans, [&](const CasePlan* plan) {
    return result_in(*output_.report, benchmark_of(*plan)) == nullptr;
  });
  if (output_.report && !output_.death && traits.isolates_first_call) {
    std::ranges::for_each(output_.report->cases, drop_first_call);
  }
}

const Case& HarnessProcess::result_of(const CasePlan& plan) const {
  const Case* result = output_.report ? result_in(*output_.report, benchmark_of(plan)) : nullptr;
  const bool is_whole = suite_of(plan)->traits().driven == Driven::as_a_whole;
  if (result == nullptr && output_.report && !is_whole && selections() == 1) {
    // What holds it, such as its test case, may have ended before it.
    const auto ended = std::ranges::find_if(
        output_.report->cases, [](const Case& one) { return one.status != Status::ok; });
    if (ended != output_.report->cases.end()) result = &*ended;
  }
  if (output_.death && output_.death->timed_out) throw CaseEnded(*output_.death);
  if (result != nullptr && result->status != Status::ok) {
    throw CaseEnded{result->status, result->reason,
                    output_.death ? output_.death->stderr_tail : ""};
  }
  // A harness that runs everything fails as a whole for one benchmark's sake.
  if (output_.death && !(is_whole && result != nullptr && explains_failure(*output_.report))) {
    throw CaseEnded(*output_.death);
  }
  if (result != nullptr) return *result;
  if (output_.report) {
    throw CaseEnded{.reason =
                        "the harness listed it, but gave no result for it; check that it runs by "
                        "itself, under a name that is the same in every run"};
  }
  const std::string advice(suite_of(plan)->traits().unreadable_results_advice);
  if (advice.empty()) throw CaseEnded{.reason = output_.why_no_report};
  throw CaseEnded{.reason = "its results could not be read; " + advice,
                  .stderr_tail = output_.why_no_report};
}

void HarnessProcess::record(const CasePlan& plan, ProcessRun& run, Case& measured) const {
  if (measured.processes.empty()) {
    const SuiteCommand& command = suite_of(plan)->command();
    if (!command.program_file.empty()) {
      measured.environment.merge(
          describe_libraries(linked_libraries(command.program_file, command.cwd, command.env)));
    }
    for (const auto& [key, value] : output_.report->environment) {
      if (!describes_machine_or_moment(key)) measured.environment.emplace(key, value);
    }
    const Case& result = result_of(plan);
    measured.own_clock = result.own_clock;
    if (measured.id == result.id) measured.scenario = result.scenario;
    measured.params.insert(result.params.begin(), result.params.end());
  }
  if (!run.counter_samples.contains("memory")) run.peak_memory_bytes = output_.peak_memory_bytes;
}

std::optional<std::vector<double>> HarnessProcess::preempted_in(const ProcessRun& run) const {
  const double asleep = output_.usage.wall - output_.usage.own_cpu - output_.usage.run_queue;
  if (run.cpu_samples.size() != run.samples.size() || !run.gpu_samples.empty() ||
      !works_on_one_thread(output_.usage) || asleep > most_share_asleep * output_.usage.wall) {
    return std::nullopt;
  }
  const auto calls = static_cast<double>(run.calls_per_sample.value_or(1));
  std::vector<double> preempted;
  for (std::size_t i = 0; i < run.samples.size(); ++i) {
    preempted.push_back(
        std::clamp(run.samples[i] - run.cpu_samples[i], 0.0, output_.usage.run_queue / calls));
  }
  return preempted;
}

}  // namespace slowdiff
