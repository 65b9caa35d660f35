#pragma once

#include <optional>

#include "reports/model/gpu_work.hpp"
#include "reports/model/kernel_code.hpp"
#include "reports/trace/trace.hpp"

namespace slowdiff {

// The share of a device's warps that this launch can keep resident, as its block, registers, shared
// memory and grid allow. Absent if the trace lacks one of those, or the device's limits.
std::optional<double> occupancy_of(const KernelLaunch& launch, const DeviceLimits& device);

// The most that its registers and static shared memory allow, with any block that it accepts.
// Absent for an architecture whose limits are unknown.
std::optional<double> best_occupancy(const KernelCode& kernel);

// A thread's local memory. CUPTI leaves that figure at 0, but the driver reserves the same amount
// for every thread that the GPU can hold, and the total is known. It includes the driver's own
// part.
std::optional<std::uint32_t> local_bytes_of(const KernelLaunch& launch, const DeviceLimits& device);

}  // namespace slowdiff
