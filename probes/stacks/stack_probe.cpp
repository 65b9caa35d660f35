#include "probes/stacks/stack_probe.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <ctime>
#include <optional>
#include <system_error>

#include "probes/process/clock.hpp"
#include "probes/process/interrupt.hpp"
#include "probes/process/tree.hpp"
#include "probes/stacks/address_spaces.hpp"
#include "probes/stacks/node.hpp"
#include "probes/stacks/perf_events.hpp"
#include "probes/stacks/source_paths.hpp"
#include "reports/model/frames.hpp"
#include "support/descriptor.hpp"

namespace slowdiff {
namespace {

constexpr double wanted_samples = 1500;
constexpr double shortest_period_seconds = 199e-6;
constexpr double drain_seconds = 0.004;
constexpr std::size_t least_counter_samples = 30;
constexpr std::size_t most_faulting_functions = 5;

std::string why_forbidden(const std::error_code& error) {
  const std::string level = read_file("/proc/sys/kernel/perf_event_paranoid").value_or("2");
  const char* remedy = "allow them with `docker run --cap-add PERFMON`, or in the seccomp profile";
  if (std::atoi(level.c_str()) > 2) {
    remedy =
        "allow them with `sysctl kernel.perf_event_paranoid=2` on the host, and in Docker with "
        "`--cap-add PERFMON` too";
  }
  if (error.value() == ENOMEM) remedy = "raise `ulimit -l`";
  if (error.value() == EMFILE) remedy = "raise `ulimit -n`";
  return fmt::format("perf events are forbidden ({}), so no native function was sampled; {}",
                     error.message(), remedy);
}

// The nanoseconds of [begin, end] that lie in regions.
std::uint64_t overlap_ns(const std::vector<Region>& regions, std::uint64_t begin,
                         std::uint64_t end) {
  auto region = std::ranges::upper_bound(regions, begin, {}, &Region::end_ns);
  std::uint64_t inside = 0;
  for (; region != regions.end() && region->begin_ns < end; ++region) {
    inside += std::min(end, region->end_ns) - std::max(begin, region->begin_ns);
  }
  return inside;
}

bool is_libc(const Frame& frame) {
  return frame.file->library() == "library.libc";
}

// Turns a recording into a profile.
class Summary {
 public:
  Summary(const WorkerRecipe& recipe, pid_t worker, const std::vector<Region>& regions,
          double calls, double period_seconds)
      : recipe_(recipe),
        worker_(worker),
        regions_(regions),
        calls_(calls),
        period_seconds_(period_seconds) {}

  std::set<std::string> add(Recording& recording, Profile& profile) {
    std::ranges::stable_sort(recording.changes, {}, &AddressChange::time_ns);
    std::ranges::stable_sort(recording.samples, {}, &CounterSample::time_ns);
    auto change = recording.changes.begin();
    for (const CounterSample& sample : recording.samples) {
      for (; change != recording.changes.end() && change->time_ns <= sample.time_ns; ++change) {
        if (counts(change->process)) spaces_.apply(*change);
      }
      if (!counts(sample.process) || !in_region(sample.time_ns)) continue;
      add_sample(sample, profile);
    }
    add_totals(recording, profile);
    for (auto& [file, share] : profile.extensions) share /= counts_["user_seconds"];
    profile.stacks = compact_stacks(std::move(profile.stacks));
    for (const SampledStack& stack : profile.stacks) {
      for (const std::string& frame : stack.frames) {
        if (!libraries_[frame].empty()) profile.libraries[frame] = libraries_[frame];
      }
    }
    return code_files(recording);
  }

 private:
  bool counts(pid_t process) const {
    return recipe_.scope == Scope::whole_tree || process != worker_;
  }
  bool in_region(std::uint64_t time_ns) const {
    return overlap_ns(regions_, time_ns, time_ns + 1) > 0;
  }

  void add_sample(const CounterSample& sample, Profile& profile) {
    const std::string counter = sample.counter;
    const double weight = sample.weight / calls_;
    ++sample_counts_[counter];
    counts_[counter] += weight;
    Stack stack = spaces_.unwind(sample);
    if (stack.frames.empty()) return;
    const bool is_fault = counter == "page_faults";
    if (is_fault) {
      const auto own = std::find_if_not(stack.frames.begin(), stack.frames.end(), is_libc);
      const Frame& frame = own == stack.frames.end() ? stack.frames[0] : *own;
      faults_[frame.place->functions.back().place.function] += weight;
    } else if (stack.frames[0].place->follows_syscall) {  // the interrupt came during the call
      return;
    }
    const bool rooted = stack.drop_start(recipe_.harness_prefix);
    if (std::vector<PlacedFrame> frames = stack.placed(); !frames.empty()) {
      profile.placed.push_back(
          {is_fault ? Spent::page_fault : Spent::user, "", std::move(frames), weight});
    }
    if (is_fault) return;
    note_extension(stack, weight, profile);
    for (const Frame& frame : stack.frames) profile.sampled_files.insert(*frame.path);
    std::vector<std::string> names = names_of(stack, rooted);
    // A stub's time is that of the function that called through it.
    if (names.size() > 1 && names.back() == plt_frame) names.pop_back();
    std::string library = libraries_[names.back()];
    profile.stacks.push_back({std::move(names), std::move(library), weight});
  }

  static void note_extension(const Stack& stack, double weight, Profile& profile) {
    for (const Frame& frame : stack.frames) {
      const std::optional<std::string> folder = site_folder_of(*frame.path);
      if (!folder) continue;
      profile.extensions[frame.path->substr(folder->size())] += weight;
      return;
    }
  }

  // Outermost first.
  std::vector<std::string> names_of(const Stack& stack, bool rooted) {
    std::vector<std::string> names;
    if (!rooted) names.emplace_back(omitted_frame);
    for (auto frame = stack.frames.rbegin(); frame != stack.frames.rend(); ++frame) {
      for (const PlacedFrame& function : frame->place->functions) {
        const std::string& name = function.place.function;
        if (!names.empty() && names.back() == name) continue;  // recursion, or code without symbols
        names.push_back(name);
        if (name != plt_frame) libraries_[name] = frame->file->library();
      }
    }
    return names;
  }

  void add_totals(const Recording& recording, Profile& profile) {
    std::uint64_t cpu_ns = 0;
    double ended_threads = 0;
    for (const Slice& slice : recording.slices) {
      if (!counts(slice.process)) continue;
      cpu_ns += overlap_ns(regions_, slice.begin_ns, slice.end_ns);
      if (slice.ends_thread && in_region(slice.end_ns)) ended_threads += 1 / calls_;
    }
    // A thread takes its unfinished period with it, so a short one is never sampled.
    if (ended_threads > 0) profile.totals["unsampled_seconds"] = ended_threads * period_seconds_;
    if (cpu_ns > 0) profile.totals["cpu_seconds"] = static_cast<double>(cpu_ns) * 1e-9 / calls_;
    profile.totals["wall_seconds"] =
        static_cast<double>(overlap_ns(regions_, 0, UINT64_MAX)) * 1e-9 / calls_;
    for (const auto& [counter, count] : counts_) {
      if (counter != "user_seconds" && sample_counts_[counter] >= least_counter_samples) {
        profile.totals[counter] = count;
      }
    }
    while (!faults_.empty() && profile.page_faults.size() < most_faulting_functions) {
      const auto most = std::ranges::max_element(faults_, {}, [](auto& one) { return one.second; });
      profile.page_faults.insert(faults_.extract(most));
    }
  }

  // A child that runs between regions is no part of the workload.
  std::set<std::string> code_files(const Recording& recording) const {
    std::set<std::string> paths;
    for (const AddressChange& change : recording.changes) {
      const bool is_workloads =
          recipe_.scope == Scope::children ? in_region(change.time_ns) : counts(change.process);
      if (is_workloads && change.path.starts_with('/') && !change.path.starts_with("//")) {
        paths.insert(change.path);
      }
    }
    return paths;
  }

  const WorkerRecipe& recipe_;
  const pid_t worker_;
  const std::vector<Region>& regions_;
  const double calls_, period_seconds_;
  AddressSpaces spaces_;
  std::map<std::string, std::string> libraries_;
  std::map<std::string, double> counts_, faults_;
  std::map<std::string, std::size_t> sample_counts_;
};

// Drains the buffers until the worker ends. False on time-out.
bool record(ProbedProcess& process, PerfEvents& events, double timeout_seconds,
            Recording& recording) {
  const double deadline = monotonic_seconds() + timeout_seconds;
  for (bool begun = false, exited = false; !exited;) {
    exited = wait_readable({process.child().exit_descriptor()}, drain_seconds) == 0;
    events.drain(recording);
    begun = begun || process.has_begun();
    if (!begun) {
      recording.samples.clear();
      recording.slices.clear();
    }
    if (monotonic_seconds() > deadline) return false;
  }
  return true;
}

void add_python_stacks(std::vector<SampledStack> stacks, double calls, Profile& profile) {
  for (SampledStack& stack : stacks) stack.seconds /= calls;
  profile.python_stacks = std::move(stacks);
  // The worker's timer counts CPU time, which the kernel checks once a tick.
  timespec tick{};
  clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
  keep_python_stacks(static_cast<double>(tick.tv_nsec) * 1e-9 / calls, profile);
}

}  // namespace

void keep_python_stacks(double sample_seconds, Profile& profile) {
  profile.python_stacks = compact_stacks(std::move(profile.python_stacks));
  for (const SampledStack& stack : profile.python_stacks) {
    if (!stack.library.empty()) profile.libraries[stack.frames.back()] = stack.library;
  }
  profile.python_sample_seconds = sample_seconds;
}

double python_seconds(double seconds) {
  return std::max(seconds, std::min(3 * seconds, 1.0));
}

ProbeResult probe_stacks(ProbeTarget target, double seconds, Profile& profile) {
  const bool samples_itself = !target.worker.sampler_request.empty();
  target.worker.requests += target.worker.sampler_request;
  if (samples_itself) seconds = python_seconds(seconds);
  if (target.runs_node) ask_node_for_names(target);
  const double period_seconds = std::max(
      shortest_period_seconds, std::max(seconds, target.seconds_per_call) / wanted_samples);
  ProbedProcess process(target, {.seconds = seconds});
  ProbeResult pass;
  std::optional<PerfEvents> events;
  try {
    events.emplace(process.child().pid(), period_seconds);
  } catch (const std::system_error& error) {
    pass.unavailable = why_forbidden(error.code());
    if (!samples_itself) return pass;
  }
  Recording recording;
  for (const pid_t server : events ? target.servers : std::vector<pid_t>{}) {
    for (const pid_t thread : threads_of(server)) events->add_thread(thread);
    std::ranges::move(present_mappings(server), std::back_inserter(recording.changes));
  }
  process.child().release();
  if (events && !record(process, *events, target.timeout_seconds + seconds, recording)) {
    return {.unavailable = "the sampled run timed out; raise --timeout"};
  }
  ProbeOutcome outcome = process.finish();
  const double calls = outcome.calls();
  if (!outcome.failure.empty() || calls == 0) {
    return {.unavailable = fmt::format("the sampled run failed ({})", outcome.failure)};
  }
  if (samples_itself) add_python_stacks(std::move(outcome.python_stacks), calls, profile);
  if (!events) return pass;
  profile.sample_seconds = period_seconds / calls;
  pass.code_files =
      Summary(target.worker, process.child().pid(), outcome.regions, calls, period_seconds)
          .add(recording, profile);
  if (target.runs_node) remove_node_files(target, recording);
  return pass;
}

}  // namespace slowdiff
