#pragma once

#include <cstdint>

#include "app/workers/protocol/sample.hpp"
#include "kernels/device.hpp"

namespace slowdiff {

// One round of a workload: reset, run, wait. The order of these steps is what makes a time right,
// so it is written against interfaces, and tested with no device and no clock.
//
// `Steps` has reset(calls), run(calls) and wait(); begin() and end(calls), which bracket the timed
// region; now(), in nanoseconds; and check(error) for what a Device returns. `device` may be null.
// Fills in wall, launch and gpu.
template <typename Steps>
Sample time_round(Steps& steps, Device* device, bool flush_l2, std::uint64_t calls) {
  Sample sample;
  steps.reset(calls);
  if (device != nullptr) {
    // After the reset, whose copies would otherwise leave the inputs in the cache.
    if (flush_l2) steps.check(device->flush_l2());
    steps.check(device->synchronize());
  }

  steps.begin();
  if (device != nullptr) steps.check(device->record_start());
  const std::uint64_t start_ns = steps.now();
  steps.run(calls);
  if (device != nullptr) {
    sample.launch = static_cast<double>(steps.now() - start_ns) * 1e-9;
    steps.check(device->record_stop());
  }
  steps.wait();
  if (device != nullptr) steps.check(device->synchronize());
  sample.wall = static_cast<double>(steps.now() - start_ns) * 1e-9;
  steps.end(calls);

  if (device != nullptr) steps.check(device->elapsed(&sample.gpu));
  return sample;
}

}  // namespace slowdiff
