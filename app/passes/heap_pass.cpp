#include "app/passes/heap_pass.hpp"

#include <algorithm>

#include "probes/heap/heap_probe.hpp"
#include "probes/stacks/source_paths.hpp"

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
