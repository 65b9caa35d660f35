#include "app/passes/benchmark_probe.hpp"

#include <algorithm>
#include <cmath>

#include "app/drivers/harness_process.hpp"
#include "app/passes/probe_pass.hpp"
#include "app/passes/trace_pass.hpp"
#include "app/suites/harness_frames.hpp"
#include "app/suites/listing.hpp"
#include "app/workers/executor.hpp"
#include "probes/process/clock.hpp"
#include "probes/stacks/stack_probe.hpp"
#include "probes/syscalls/syscall_probe.hpp"
#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"

namespace slowdiff {
namespace {

// Tracing makes a system call some fifty times as slow.
constexpr double traced_share = 0.05;
// On a busy machine, the waits of two processes' starts differ by up to some 20 ms.
constexpr double wait_check_seconds = 0.4;
constexpr double least_checked_wait_share = 0.02;
constexpr double most_checked_calls = 10'000;
// A benchmark may report a time of its own making. A busy machine explains less than this.
constexpr double least_share_on_host = 0.1;
constexpr double least_unsubtracted_seconds = 0.02;
constexpr double most_gpu_iterations = 200;

struct ProbedRun {
  Profile profile;  // of the whole process
  ProbeResult result;
  double iterations = 0;
  bool is_marked = false;  // the probe saw only the timed iterations
};

// Of all its iterations; 0 if their number is not known.
double timed_seconds_of(const Case& result) {
  std::optional<double> calls = iterations_of(result);
  if (!calls && !result.processes.empty()) calls = result.processes[0].timed_calls;
  if (!calls || !result.seconds) return 0;
  const std::vector<double> samples = samples_of(result, "wall");
  return *calls * (samples.empty() ? result.seconds->median : mean(samples));
}

class BenchmarkProbe {
 public:
  BenchmarkProbe(const CasePlan& plan, const Case& measured)
      : plan_(plan),
        benchmark_(std::get<BenchmarkWorkload>(plan.workload)),
        own_seconds_(measured.seconds->median) {}

  SuiteProcess process_for(double iterations) const {
    return benchmark_.suite->process(
        std::array{benchmark_.selector},
        {.iteration_seconds = own_seconds_,
         .iterations = static_cast<std::uint64_t>(std::ceil(iterations)),
         .probed = benchmark_.name});
  }

  ProbeTarget target_of(const SuiteProcess& run, double iterations) const {
    return {.worker = recipe_of(run, plan_),
            .seconds_per_call = iterations * own_seconds_,
            .timeout_seconds = timeout_of(plan_)};
  }

  // What the harness says that it ran, or else what fits in the time that it took.
  double iterations_in(const SuiteProcess& run, double seconds) const {
    const auto report = read_results(run.results);
    const Case* result = report ? result_in(*report, benchmark_) : nullptr;
    if (result == nullptr || !result->seconds || result->seconds->median <= 0) return 0;
    return iterations_of(*result).value_or(seconds / result->seconds->median);
  }

  // Adds to `profile` what one iteration does. A run with a tenth of the iterations starts and
  // sets up as the whole one does, so the difference is the timed work.
  template <class Probe>
  ProbeResult add(Probe probe, double iterations, Profile& profile) const {
    ProbedRun whole = run(probe, iterations);
    if (whole.iterations == 0) {
      if (whole.result.unavailable.empty())
        whole.result.unavailable = "the probed run gave no result";
      return whole.result;
    }
    bool is_timed_work = whole.is_marked;
    if (!whole.is_marked && iterations >= 4) {
      const ProbedRun slight = run(probe, std::max(2.0, iterations / 10));
      is_timed_work = slight.iterations > 0 && slight.iterations <= 0.6 * whole.iterations;
      if (is_timed_work) {
        add_scaled(whole.profile, slight.profile, -1);
        whole.iterations -= slight.iterations;
      }
    }
    if (!is_timed_work && whole.iterations * own_seconds_ < least_unsubtracted_seconds) {
      return {.unavailable =
                  "the benchmark fixes its own length, too short to tell from the start of its "
                  "process"};
    }
    if (whole.profile.sample_seconds && !whole.is_marked)
      whole.profile.totals["unreported_seconds"] += least_unsubtracted_seconds;
    add_scaled(profile, whole.profile, 1 / whole.iterations);
    if (whole.profile.sample_seconds)
      profile.sample_seconds = *whole.profile.sample_seconds / whole.iterations;
    if (!whole.profile.syscalls_counted.empty())
      profile.syscalls_counted = whole.profile.syscalls_counted;
    return whole.result;
  }

 private:
  template <class Probe>
  ProbedRun run(Probe probe, double iterations) const {
    const SuiteProcess process = process_for(iterations);
    ProbedRun probed{.is_marked = process.marks.has_value()};
    const double start = monotonic_seconds();
    probed.result = probe(target_of(process, iterations), 0, probed.profile);
    const auto wall = probed.profile.totals.find("wall_seconds");
    probed.iterations = iterations_in(
        process, wall != probed.profile.totals.end() ? wall->second : monotonic_seconds() - start);
    remove_harness_frames(benchmark_.suite->traits(), benchmark_.name, probed.profile);
    if (probed.profile.sample_seconds) add_timed_seconds(process, probed);
    return probed;
  }

  // Beside the length of the run, this shows how much was done with the timer stopped.
  void add_timed_seconds(const SuiteProcess& process, ProbedRun& probed) const {
    const auto report = read_results(process.results);
    const Case* result = report ? result_in(*report, benchmark_) : nullptr;
    const double timed = result != nullptr ? timed_seconds_of(*result) : 0;
    if (timed <= 0) return;
    // Its selector may choose other benchmarks too.
    double all = 0;
    for (const Case& one : report->cases) {
      if (&one == result || !probed.is_marked) all += timed_seconds_of(one);
    }
    probed.profile.totals["timed_seconds"] = timed;
    probed.profile.totals["unreported_seconds"] = (1 + process.most_unreported) * all - timed;
  }

  // Nothing falls below zero.
  static void add_scaled(Profile& total, const Profile& part, double factor) {
    for (const auto figures :
         {&Profile::syscalls, &Profile::kernel_seconds, &Profile::waiting_seconds, &Profile::blocks,
          &Profile::page_faults, &Profile::totals}) {
      for (const auto& [name, value] : part.*figures) (total.*figures)[name] += factor * value;
      std::erase_if(total.*figures, [](const auto& entry) { return entry.second <= 0; });
    }
    for (SampledStack stack : part.stacks) {
      stack.seconds *= factor;
      const auto same = std::ranges::find(total.stacks, stack.frames, &SampledStack::frames);
      if (same == total.stacks.end()) {
        total.stacks.push_back(std::move(stack));
      } else {
        same->seconds += stack.seconds;
      }
    }
    std::erase_if(total.stacks, [](const SampledStack& stack) { return stack.seconds <= 0; });
    total.stacks = compact_stacks(std::move(total.stacks));
    for (PlacedStack stack : part.placed) {
      stack.amount *= factor;
      if (factor < 0) stack.samples = 0;
      total.placed.push_back(std::move(stack));
    }
    total.placed = merged(std::move(total.placed));
    total.libraries.insert(part.libraries.begin(), part.libraries.end());
    total.sampled_files.insert(part.sampled_files.begin(), part.sampled_files.end());
  }

  const CasePlan& plan_;
  const BenchmarkWorkload& benchmark_;
  double own_seconds_;
};

// An empty loop takes no time at all.
double iterations_for(double seconds, double pace) {
  return std::clamp(std::ceil(seconds / pace), 1.0, 1e9);
}

// A short trace cannot tell a wait in every iteration from one in the start of its process, so a
// wait is traced again over more iterations.
ProbeResult add_syscalls(const BenchmarkProbe& probe, double iterations, double pace,
                         Profile& profile) {
  Profile longer = profile;
  const double traced = std::max(traced_share * iterations, std::min(iterations, 12.0));
  ProbeResult result = probe.add(probe_syscalls, traced, profile);
  const double waits = total(profile.waiting_seconds), calls = total(profile.syscalls);
  if (waits < least_checked_wait_share * pace || calls == 0) return result;
  const double more =
      std::min(iterations_for(wait_check_seconds, pace), most_checked_calls / calls);
  if (more < 2 * traced) return result;
  ProbeResult checked = probe.add(probe_syscalls, more, longer);
  if (longer.syscalls_counted != "all") return result;
  profile = std::move(longer);
  return checked;
}

}  // namespace

void probe_benchmark(const CasePlan& plan, double seconds, double pace, Case& measured) {
  const BenchmarkProbe probe(plan, measured);
  const double iterations = iterations_for(seconds, pace);
  Profile profile;
  ProbeResult stacks = probe.add(probe_stacks, iterations, profile);
  const double host_seconds =
      std::max(profile.totals["cpu_seconds"], profile.totals["wall_seconds"]);
  std::erase_if(profile.totals, [](const auto& total) { return total.second == 0; });
  if (profile.sample_seconds && host_seconds < least_share_on_host * measured.seconds->median) {
    measured.unavailable["stacks"] =
        "the time that the benchmark reports is not spent in its process";
    return;
  }
  ProbeResult syscalls = add_syscalls(probe, iterations, pace, profile);
  record_probes(std::move(profile), std::move(stacks), std::move(syscalls), measured);
}

void trace_benchmark(const CasePlan& plan, double pace,
                     const std::optional<std::string>& timeline_path, Case& measured) {
  const BenchmarkProbe probe(plan, measured);
  const double wanted = std::min(iterations_for(0.3, pace), most_gpu_iterations);
  const SuiteProcess process = probe.process_for(wanted);
  ProbeTarget target = probe.target_of(process, wanted);
  target.calls_per_region = UINT64_MAX;  // more than any limit allows, so one process is run
  trace_pass(target, timeline_path, measured);
  if (!measured.gpu) return;
  // The trace is of the whole process, in whose start and end the GPU idles longest by far.
  measured.gpu->idle.clear();
  measured.gpu->stalls.clear();
  if (suite_of(plan)->traits().times_the_gpu) return;
  const double iterations = probe.iterations_in(process, measured.gpu->span_seconds);
  measured.gpu->calls = std::max<std::uint64_t>(1, std::llround(iterations));
}

BenchmarkRun::BenchmarkRun(const CasePlan& plan, const Case& measured, double iterations)
    : benchmark_(std::get<BenchmarkWorkload>(plan.workload)) {
  const BenchmarkProbe probe(plan, measured);
  const SuiteProcess process = probe.process_for(std::min(iterations, 1e9));
  target = probe.target_of(process, iterations);
  target.folder = plan.cwd;
  results_ = process.results;
}

double BenchmarkRun::last_iterations() const {
  const std::optional<Report> report = read_results(results_);
  const Case* result = report ? result_in(*report, benchmark_) : nullptr;
  if (result == nullptr || result->processes.empty()) return 0;
  return static_cast<double>(result->processes.back().calls_per_sample.value_or(0));
}

}  // namespace slowdiff
