#include "app/passes/extra_passes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "app/passes/benchmark_probe.hpp"
#include "app/passes/code_pass.hpp"
#include "app/passes/count_pass.hpp"
#include "app/passes/heap_pass.hpp"
#include "app/passes/trace_pass.hpp"
#include "app/suites/suite.hpp"
#include "app/workers/executor.hpp"
#include "reports/compare/policy.hpp"
#include "reports/stats/metric.hpp"

namespace slowdiff {
namespace {

// Ids hold slashes and whatever a command line can, so a hash keeps the names apart.
std::string timeline_file_name(const std::string& id, const std::string& label) {
  std::string name = id.substr(0, 150);
  for (char& letter : name) {
    const bool is_safe = std::isalnum(letter & 0xff) != 0 || letter == '-' || letter == '=';
    if (!is_safe) letter = '_';
  }
  if (name != id) name += fmt::format("-{:06x}", std::hash<std::string>()(id) & 0xffffff);
  return name + (label.empty() ? "" : "." + label) + ".json";
}

struct PassContext {
  const PassSubject& subject;
  const PassOptions& options;
  GpuStatus& gpu;
  Case& measured;
  std::vector<pid_t> servers;
  std::optional<ProbePass>& probes;

  // Its harness is told how many iterations to run, where a worker marks its timed regions.
  bool is_benchmark() const {
    const Suite* suite = suite_of(subject.plan);
    return suite != nullptr && suite->traits().driven == SuiteTraits::Driven::by_flags;
  }
  bool times_only_the_gpu() const {
    return is_benchmark() && !measured.processes.back().gpu_samples.empty();
  }
  double figure_of(const char* counter) const {
    return measured.counters.contains(counter) ? measured.counters.at(counter) : 0;
  }
  ProbeTarget target() const {
    constexpr double least_parallel_cpus = 1.3;
    return {.worker = executor_for(subject.plan)->recipe(),
            .calls_per_region = measured.processes.back().calls_per_sample.value_or(1),
            .calls_before = subject.calls_before,
            .seconds_per_call = measured.seconds->median,
            .timeout_seconds = timeout_of(subject.plan),
            .folder = subject.plan.cwd,
            .servers = servers,
            .is_parallel = figure_of("user_seconds") + figure_of("system_seconds") >
                           least_parallel_cpus * measured.seconds->median};
  }
};

bool needs_profile(const PassContext& pass) {
  return pass.options.explain && !pass.times_only_the_gpu();
}

void take_profile(const PassContext& pass) {
  const CasePlan& plan = pass.subject.plan;
  const double seconds =
      std::clamp(plan.budget_seconds.value_or(policy::stored_budget_seconds) / 5, 0.05, 0.6);
  if (pass.is_benchmark()) return probe_benchmark(plan, seconds, pass.subject.pace, pass.measured);
  if (!pass.probes.emplace(pass.target(), seconds, pass.subject.lead, pass.measured).advance()) {
    pass.probes.reset();
  }
}

bool needs_trace(const PassContext& pass) {
  if (pass.options.trace_dir || pass.options.times_kernels) return true;
  // PyTorch's profiler has seen the same work, and its operators too.
  if (pass.measured.gpu && pass.measured.gpu->has_device_events) return false;
  if (!pass.measured.processes.back().launch_samples.empty()) return true;
  // Whether a user's program uses the GPU shows only in a trace.
  return pass.options.explain &&
         (pass.times_only_the_gpu() ||
          (executor_for(pass.subject.plan)->is_users_code() && pass.gpu.get().works()));
}

void take_trace(const PassContext& pass) {
  const CasePlan& plan = pass.subject.plan;
  std::optional<std::string> timeline;
  if (pass.options.trace_dir) {
    timeline = *pass.options.trace_dir + "/" + timeline_file_name(plan.id, pass.subject.label);
  }
  pass.is_benchmark() ? trace_benchmark(plan, pass.subject.pace, timeline, pass.measured)
                      : trace_pass(pass.target(), timeline, pass.measured);
}

struct Pass {
  bool (*is_needed)(const PassContext&);
  void (*take)(const PassContext&);
};

constexpr std::array passes{Pass{needs_profile, take_profile}, Pass{needs_trace, take_trace}};

}  // namespace

void GpuStatus::require_for(const CasePlan& plan) {
  if (!asks_for_gpu(plan) || get().works()) return;
  const bool lacks_only_our_modules = get().state == "no_toolkit";
  if (lacks_only_our_modules && executor_for(plan)->is_users_code()) return;
  throw CaseEnded{Status::skipped, get().reason};
}

bool ExtraPasses::advance(const std::vector<pid_t>& servers) {
  if (probes_) return probes_->advance();
  const Suite* suite = suite_of(subject_.plan);
  const bool is_whole =
      suite != nullptr && suite->traits().driven == SuiteTraits::Driven::as_a_whole;
  if (is_whole || !measured_.seconds) {
    if (options_.explain)
      measured_.unavailable["stacks"] =
          "this harness cannot be told to run one benchmark alone, for a probe to watch";
    return false;
  }
  const PassContext context{subject_, options_, gpu_, measured_, servers, probes_};
  for (const Pass& pass : passes) {
    if (pass.is_needed(context)) pass.take(context);
  }
  return probes_.has_value();
}

void ExtraPasses::count() {
  const Suite* suite = suite_of(subject_.plan);
  for (const Metric& metric : options_.counted) {
    if (estimate(measured_, metric)) continue;  // it is a counter of the workload's own
    if (!measured_.seconds ||
        (suite != nullptr && suite->traits().driven == SuiteTraits::Driven::as_a_whole)) {
      throw CaseEnded{Status::failed,
                      "its " + metric.name + " cannot be counted: its harness cannot run it alone"};
    }
    const PassContext context{subject_, options_, gpu_, measured_, {}, probes_};
    count_pass(metric, subject_.plan, context.target(), options_.explain, measured_);
  }
}

std::set<std::string> ExtraPasses::loaded_code(const std::vector<pid_t>& servers,
                                               const std::string& triton_cache) {
  const PassContext context{subject_, options_, gpu_, measured_, servers, probes_};
  if (!measured_.seconds) return {};
  if (!context.is_benchmark()) return code_pass(context.target(), triton_cache);
  return code_pass(BenchmarkRun(subject_.plan, measured_, 1).target, triton_cache);
}

void ExtraPasses::watch_heap(const Metric& memory, std::uint64_t calls) {
  const PassContext context{subject_, options_, gpu_, measured_, {}, probes_};
  if (!measured_.seconds) return;
  if (memory.is(Metric::Kind::gpu_memory)) return gpu_heap_pass(context.target(), measured_);
  if (!context.is_benchmark()) return heap_pass(context.target(), calls, measured_);
  heap_pass(BenchmarkRun(subject_.plan, measured_, 1).target, 1, measured_);
}

}  // namespace slowdiff
