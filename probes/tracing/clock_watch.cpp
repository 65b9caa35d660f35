#include "probes/tracing/clock_watch.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "probes/process/clock.hpp"

namespace slowdiff {
namespace {

// From nvml.h, which not every toolkit has.
constexpr int sm_clock = 1;
constexpr std::uint64_t gpu_idle = 0x1;
// The power cap, a hardware slowdown, the two thermal slowdowns, and the power brake.
constexpr std::uint64_t slowdowns = 0x4 | 0x8 | 0x20 | 0x40 | 0x80;

template <class... Arguments>
bool call(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  void* function = library ? dlsym(library, name) : nullptr;
  return function && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

}  // namespace

std::optional<unsigned> throttled_megahertz(std::span<const ClockReading> readings,
                                            TimeInterval work) {
  auto first = std::ranges::lower_bound(readings, work.start_ns, {}, &ClockReading::time_ns);
  auto last = std::ranges::upper_bound(readings, work.end_ns, {}, &ClockReading::time_ns);
  if (first == last) {
    first -= first != readings.begin();
    last += last != readings.end();
  }
  std::optional<unsigned> lowest;
  for (const ClockReading& reading : std::span(first, last)) {
    if ((reading.reasons & slowdowns) == 0 || (reading.reasons & gpu_idle) != 0) continue;
    lowest = std::min(reading.megahertz, lowest.value_or(reading.megahertz));
  }
  return lowest;
}

ClockWatch::ClockWatch() {
  static const bool is_started = call("nvmlInit_v2");
  unsigned count = 0;
  if (!is_started || !call("nvmlDeviceGetCount_v2", &count)) return;
  for (unsigned index = 0; index < count; ++index) {
    void* handle = nullptr;
    std::array<char, 96> uuid{};
    if (call("nvmlDeviceGetHandleByIndex_v2", index, &handle) &&
        call("nvmlDeviceGetUUID", handle, uuid.data(), unsigned{uuid.size()})) {
      devices_.push_back({handle, uuid.data()});
    }
  }
}

void ClockWatch::read() {
  for (Device& device : devices_) {
    unsigned megahertz = 0;
    unsigned long long reasons = 0;
    // The last name is the deprecated one, which alone exists in older drivers.
    if (call("nvmlDeviceGetClockInfo", device.handle, sm_clock, &megahertz) &&
        (call("nvmlDeviceGetCurrentClocksEventReasons", device.handle, &reasons) ||
         call("nvmlDeviceGetCurrentClocksThrottleReasons", device.handle, &reasons))) {
      device.readings.push_back({static_cast<std::int64_t>(monotonic_ns()), megahertz, reasons});
    }
  }
}

bool ClockWatch::keep(const std::vector<WorkingDevice>& working) {
  for (Device& device : devices_) {
    const auto found = std::ranges::find(working, device.uuid, &WorkingDevice::uuid);
    if (found != working.end()) device.default_megahertz = found->default_megahertz;
  }
  std::erase_if(devices_, [](const Device& device) {
    return device.default_megahertz <= 0 || device.readings.empty();
  });
  return !devices_.empty() && devices_.size() == working.size();
}

std::optional<ThrottledClock> ClockWatch::throttling(TimeInterval work) const {
  for (const Device& device : devices_) {
    if (const auto megahertz = throttled_megahertz(device.readings, work)) {
      return ThrottledClock{static_cast<double>(*megahertz), device.default_megahertz};
    }
  }
  return std::nullopt;
}

}  // namespace slowdiff
