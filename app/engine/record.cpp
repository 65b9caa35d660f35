#include "app/engine/record.hpp"

#include <algorithm>
#include <charconv>

#include "probes/environment/machine.hpp"
#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"
#include "scenarios/selection.hpp"

namespace slowdiff {
namespace {

constexpr std::array<std::pair<const char*, double Sample::*>, 7> counter_fields{{
    {"user_seconds", &Sample::user},
    {"system_seconds", &Sample::system},
    {"run_queue_seconds", &Sample::run_queue},
    {"page_faults", &Sample::page_faults},
    {"major_page_faults", &Sample::major_page_faults},
    {"context_switches", &Sample::context_switches},
    {"voluntary_context_switches", &Sample::voluntary_context_switches},
}};

// Six digits are more than any clock here resolves, and halve the size of a report.
double rounded(double value) {
  std::array<char, 32> text{};
  const char* end =
      std::to_chars(text.begin(), text.end(), value, std::chars_format::general, 6).ptr;
  std::from_chars(text.data(), end, value);
  return value;
}

std::vector<double> column(const std::vector<Sample>& samples, double Sample::* field) {
  std::vector<double> values;
  values.reserve(samples.size());
  for (const Sample& sample : samples) values.push_back(rounded(sample.*field));
  return values;
}

void record_preemption(ProcessRun& run, const std::vector<Sample>& samples) {
  std::vector<double> preempted;
  preempted.reserve(samples.size());
  for (const Sample& sample : samples) preempted.push_back(rounded(preempted_seconds(sample)));
  const double wall = mean(run.samples);
  run.disturbance = wall > 0 ? rounded(mean(preempted) / wall) : 0;
  if (*run.disturbance > 0.001) run.counter_samples[preempted_counter] = std::move(preempted);
}

}  // namespace

std::vector<std::string> sample_counters() {
  std::vector<std::string> names;
  names.reserve(counter_fields.size());
  for (const auto& [name, field] : counter_fields) names.emplace_back(name);
  return names;
}

std::optional<CaseEnded> ending_from_listing(const CasePlan& plan) {
  const auto* benchmark = std::get_if<BenchmarkWorkload>(&plan.workload);
  return benchmark != nullptr ? benchmark->ending : std::nullopt;
}

Case new_case(const CasePlan& plan) {
  Case measured{.id = plan.id,
                .named_by_harness = std::holds_alternative<BenchmarkWorkload>(plan.workload),
                .scenario = plan.scenario,
                .params = shown_params(plan),
                .threshold = plan.threshold,
                .steps = plan.steps ? plan.steps->text : "",
                .environment = speed_variables(plan.env)};
  if (const auto ending = ending_from_listing(plan)) record_ending(measured, *ending);
  return measured;
}

ProcessRun process_run(const Sampled& sampled, const WorkerFacts& facts) {
  const std::vector<Sample>& samples = sampled.samples;
  ProcessRun run{.setup = facts.setup_seconds,
                 .first_call = rounded(sampled.first_call.wall),
                 .cold = facts.cold,
                 .warmup_calls = sampled.warmup_calls,
                 .settled = sampled.settled,
                 .calls_per_sample = sampled.calls_per_sample,
                 .samples = column(samples, &Sample::wall),
                 .cpu_samples = column(samples, &Sample::cpu),
                 .peak_memory_bytes = facts.peak_memory_bytes,
                 .early_peak_bytes = facts.early_peak_bytes};
  if (samples.front().launch > 0) {
    run.launch_samples = column(samples, &Sample::launch);
    run.cold["first_launch"] = *run.first_call;
  }
  if (std::any_of(samples.begin(), samples.end(), [](const Sample& s) { return s.gpu > 0; })) {
    run.gpu_samples = column(samples, &Sample::gpu);
  }
  record_preemption(run, samples);
  if (samples.front().reference > 0) {
    run.references["compute"] = median(column(samples, &Sample::reference));
  }

  for (const auto& [name, field] : counter_fields) {
    run.counter_samples[name] = {rounded(mean(column(samples, field)))};
  }
  for (const auto& [name, value] : facts.counters) run.counter_samples[name] = {value};
  const double seconds = median(run.samples);
  for (const auto& [unit, amount] : facts.work) {
    if (seconds > 0) run.counter_samples[unit + "_per_second"] = {rounded(amount / seconds)};
  }
  return run;
}

void record_facts(Case& measured, const WorkerFacts& facts) {
  measured.own_clock |= facts.own_clock;
  for (const auto& [key, value] : facts.environment) measured.environment[key] = value;
  for (const std::string& note : facts.notes) {
    if (std::find(measured.notes.begin(), measured.notes.end(), note) == measured.notes.end()) {
      measured.notes.push_back(note);
    }
  }
}

void record_ending(Case& measured, const CaseEnded& ending) {
  if (measured.status != Status::ok) return;
  measured.status = ending.status;
  measured.reason = ending.reason;
  measured.stderr_tail = ending.stderr_tail;
  // A wrong result voids a timing.
  measured.processes.clear();
  measured.seconds.reset();
  measured.counters.clear();
}

void summarize(Case& measured) {
  if (measured.processes.empty()) return;
  measured.seconds = estimate(measured, "wall");
  for (const auto& [name, first] : measured.processes.front().counter_samples) {
    if (name == preempted_counter) continue;
    const auto values = samples_of(measured, name);
    measured.counters[name] = rounded(Metric(name).lower_is_better ? mean(values) : median(values));
  }
}

}  // namespace slowdiff
