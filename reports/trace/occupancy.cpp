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

// From NVIDIA's table of compute capabilities.
std::optional<DeviceLimits> limits_of(int architecture) {
  struct Row {
    int architecture;
    std::uint32_t warps, shared_kibibytes;
  };
  constexpr Row rows[] = {{70, 64, 96},   {72, 64, 96},   {75, 32, 64},   {80, 64, 164},
                          {86, 48, 100},  {87, 48, 164},  {89, 48, 100},  {90, 64, 228},
                          {100, 64, 228}, {103, 64, 228}, {110, 48, 228}, {120, 48, 100},
                          {121, 48, 100}};
  const Row* row = std::ranges::find(rows, architecture, &Row::architecture);
  if (row == std::end(rows)) return std::nullopt;
  const auto number = static_cast<std::uint32_t>(architecture);
  return DeviceLimits{.major = number / 10,
                      .minor = number % 10,
                      .multiprocessors = 1,
                      .warps = row->warps,
                      .registers = 64 << 10,
                      .shared_bytes = row->shared_kibibytes << 10};
}

double rounded_up(double amount, double unit) {
  return std::ceil(amount / unit) * unit;
}

// As many as a multiprocessor has registers for.
double warps_with(std::uint32_t registers, const DeviceLimits& device) {
  if (registers == 0) return device.warps;
  const double per_warp = rounded_up(registers * warp_threads, register_unit);
  return schedulers * std::floor(device.registers / schedulers / per_warp);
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
  blocks = std::min(blocks, std::floor(warps_with(*launch.registers, device) / warps));
  // Since Ampere the driver takes a kilobyte of each block's for itself.
  const double shared = device.major >= 8 ? rounded_up(*launch.shared_bytes + 1024.0, 128)
                                          : rounded_up(*launch.shared_bytes, 256);
  if (shared > 0) blocks = std::min(blocks, std::floor(device.shared_bytes / shared));
  // It did run, so one block fits.
  blocks = std::min(std::max(blocks, 1.0), launch.grid->volume() / device.multiprocessors);
  return std::round(1000 * std::min(1.0, blocks * warps / device.warps)) / 1000;
}

std::optional<double> best_occupancy(const KernelCode& kernel) {
  constexpr std::uint32_t largest_block = 1024, drivers_bytes = 1024, warp = 32;
  const std::optional<DeviceLimits> device = limits_of(architecture_number(kernel.architecture));
  if (!device) return std::nullopt;
  // Since Hopper, a cubin's figure includes the driver's part.
  const bool has_drivers = device->major >= 9 && kernel.shared_bytes >= drivers_bytes;
  KernelLaunch launch{.grid = Extent{largest_block, 1, 1},
                      .registers = kernel.registers,
                      .shared_bytes = kernel.shared_bytes - (has_drivers ? drivers_bytes : 0)};
  const auto with_block = [&](std::uint32_t threads) {
    launch.block = Extent{threads, 1, 1};
    return occupancy_of(launch, *device);
  };
  if (kernel.required_threads > 0) return with_block(kernel.required_threads);
  const std::uint32_t most =
      kernel.most_threads > 0 ? std::min(kernel.most_threads, largest_block) : largest_block;
  std::optional<double> best = with_block(std::min(most, warp));
  for (std::uint32_t threads = 2 * warp; threads <= most; threads += warp) {
    if (threads > warp_threads * warps_with(kernel.registers, *device)) break;
    best = std::max(best, with_block(threads));
  }
  return best;
}

std::optional<std::uint32_t> local_bytes_of(const KernelLaunch& launch,
                                            const DeviceLimits& device) {
  const double threads = warp_threads * device.warps * device.multiprocessors;
  if (!launch.local_total_bytes || threads == 0) return launch.local_bytes;
  const double each = std::round(static_cast<double>(*launch.local_total_bytes) / threads);
  return static_cast<std::uint32_t>(std::min<double>(each, UINT32_MAX));
}

}  // namespace slowdiff
