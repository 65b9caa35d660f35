#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "app/workers/protocol/sample.hpp"
#include "scenarios/scenario.hpp"

namespace slowdiff {

// A started worker and a clock, as the sampling rules see them.
struct SampleSource {
  // As Worker::sample.
  std::function<std::vector<Sample>(std::uint64_t calls, std::uint64_t count, double seconds)> take;
  std::function<double()> now;
  bool can_batch = true;  // false for commands
};

// What one process gave.
struct Sampled {
  Sample first_call;
  std::uint64_t warmup_calls = 0;
  bool settled = false;
  std::uint64_t calls_per_sample = 1;
  double sized_by_seconds = 0;  // how long a call took when the batch was sized
  std::vector<Sample> samples;
};

// The part of a sample's wall time that other programs provably took. The workload's own threads
// and children can have made it wait for as long as they ran, so that much is not counted.
double preempted_seconds(const Sample& sample);

// Whether nearly all of its CPU time was that of the thread which made the calls.
bool works_on_one_thread(const Sample& total);

// Makes the first call, warms up and sizes the batch, for a process that has about `seconds` in
// all. Calls too slow to throw away, once they have settled, are left in `samples`.
Sampled warm_up(const SampleSource& source, const Warmup& rule, double seconds);

// Sizes the batch again if `latest` shows that calls have become far quicker than those that sized
// it. If the batch grows, the samples so far become warm-up, and it returns true.
bool batch_by_warm_calls(const SampleSource& source, double seconds, Sample latest,
                         Sampled& sampled);

// Warms up, and samples for the rest of `seconds`.
Sampled sample_process(const SampleSource& source, const Warmup& rule, double seconds);

}  // namespace slowdiff
