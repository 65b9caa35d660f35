#include "app/passes/heap_pass.hpp"

#include <algorithm>

#include "probes/heap/gpu_heap_probe.hpp"
#include "probes/heap/heap_probe.hpp"
#include "probes/stacks/source_paths.hpp"
#include "support/error.hpp"

namespace slowdiff {

void heap_pass(ProbeTarget target, std::uint64_t calls, Case& measured) {
  constexpr std::uint64_t most_regions = 40;
  const bool starts_afresh = target.worker.scope == Scope::children;
  target.calls_before = 0;
  target.calls_per_region = starts_afresh ? 1 : std::max<std::uint64_t>(1, calls / most_regions);
  const HeapProbe probe(target, HeapProbe::Samples::bytes);
  ProbedProcess process(target,
                        {.seconds = target.timeout_seconds, .calls = starts_afresh ? 1 : calls});
  process.child().release();
  const ProbeOutcome outcome = process.finish();
  if (!outcome.failure.empty()) {
    measured.unavailable["heap"] = "the watched run failed (" + outcome.failure + ")";
  } else if (!probe.saw_the_workload()) {
    measured.unavailable["heap"] = "it is linked statically, so its allocations were not seen";
  } else {
    add_stacks(probe.bytes(outcome.regions), measured);
  }
}

void gpu_heap_pass(ProbeTarget target, Case& measured) {
  target.calls_before = 0;
  target.calls_per_region = 1;
  const GpuHeapProbe probe(target);
  ProbedProcess process(target, {.seconds = target.timeout_seconds, .calls = 3});
  process.child().release();
  std::string failure = process.finish().failure;
  try {
    if (failure.empty()) return add_stacks(probe.bytes(), measured);
  } catch (const InputError& error) {
    failure = error.what();
  }
  measured.unavailable["heap"] = "the watched run failed (" + failure + ")";
}

void add_stacks(std::vector<PlacedStack> stacks, Case& measured) {
  Profile& profile = measured.profile ? *measured.profile : measured.profile.emplace();
  std::ranges::move(sites_of(stacks), std::back_inserter(profile.sites));
  for (PlacedStack& stack : stacks) {
    for (const PlacedFrame& frame : stack.frames) {
      if (const auto folder = site_folder_of(frame.path)) profile.site_folders.insert(*folder);
    }
    profile.placed.push_back(std::move(stack));
  }
}

}  // namespace slowdiff
