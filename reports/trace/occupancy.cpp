#include "reports/trace/occupancy.hpp"

#include <algorithm>
#include <cmath>

namespace slowdiff {
namespace {

// The toolkit's cuda_occupancy.h has these for compute capability 7.0 and up.
constexpr double warp_threads = 32, register_unit = 256, schedulers = 4;

double most_blocks(const DeviceLimits& device) {
  if (device.blocks > 0) return device.blocks;
  if (device.major == 7 && device.minor == 5) return 16;
  if (device.major == 8 && device.minor > 0) return device.minor == 9 ? 24 : 16;
  return device.major > 10 ? 24 : 32;
}

double rounded_up(double amount, double unit) {
  return std::ceil(amount / unit) * unit;
}

}  // namespace

std::optional<double> occupancy_of(const KernelLaunch& launch, const DeviceLimits& device) {
  if (!launch.grid || !launch.block || !launch.registers || !launch.shared_bytes ||
      launch.block->volume() == 0 || device.multiprocessors == 0 || device.warps == 0 ||
      device.registers == 0 || device.shared_bytes == 0) {
    return std::nullopt;
  }
  const double warps = std::ceil(launch.block->volume() / warp_threads);
  double blocks = std::min(most_blocks(device), std::floor(device.warps / warps));
  if (*launch.registers > 0) {
    const double per_warp = rounded_up(*launch.registers * warp_threads, register_unit);
    const double fitting = schedulers * std::floor(device.registers / schedulers / per_warp);
    blocks = std::min(blocks, std::floor(fitting / warps));
  }
  // Since Ampere the driver takes a kilobyte of each block's for itself.
  const double shared = device.major >= 8 ? rounded_up(*launch.shared_bytes + 1024.0, 128)
                                          : rounded_up(*launch.shared_bytes, 256);
  if (shared > 0) blocks = std::min(blocks, std::floor(device.shared_bytes / shared));
  // It did run, so one block fits.
  blocks = std::min(std::max(blocks, 1.0), launch.grid->volume() / device.multiprocessors);
  return std::round(1000 * std::min(1.0, blocks * warps / device.warps)) / 1000;
}

std::optional<std::uint32_t> local_bytes_of(const KernelLaunch& launch,
                                            const DeviceLimits& device) {
  const double threads = warp_threads * device.warps * device.multiprocessors;
  if (!launch.local_total_bytes || threads == 0) return launch.local_bytes;
  const double each = std::round(static_cast<double>(*launch.local_total_bytes) / threads);
  return static_cast<std::uint32_t>(std::min<double>(each, UINT32_MAX));
}

}  // namespace slowdiff
