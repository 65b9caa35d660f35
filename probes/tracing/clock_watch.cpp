#include "probes/tracing/clock_watch.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "probes/process/clock.hpp"

namespace slowdiff {
namespace {

constexpr double throttled_share = 0.75;  // of the default clock, as in nvbench

// From nvml.h, which not every toolkit has. A clock that was locked is steady, however low.
constexpr int sm_clock = 1;
constexpr unsigned long long clocks_were_set = 0x2;

template <class... Arguments>
bool call(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  void* function = library ? dlsym(library, name) : nullptr;
  return function && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

}  // namespace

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
    Reading reading;
    if (!call("nvmlDeviceGetClockInfo", device.handle, sm_clock, &reading.megahertz)) continue;
    reading.time_ns = monotonic_ns();
    unsigned long long reasons = 0;
    if (!call("nvmlDeviceGetCurrentClocksEventReasons", device.handle, &reasons)) {
      call("nvmlDeviceGetCurrentClocksThrottleReasons", device.handle, &reasons);
    }
    reading.is_set_by_user = reasons == clocks_were_set;
    device.readings.push_back(reading);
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

bool ClockWatch::was_throttled(std::uint64_t from_ns, std::uint64_t to_ns) const {
  return std::ranges::any_of(devices_, [&](const Device& device) {
    const std::vector<Reading>& readings = device.readings;
    auto first = std::ranges::lower_bound(readings, from_ns, {}, &Reading::time_ns);
    auto last = std::ranges::upper_bound(readings, to_ns, {}, &Reading::time_ns);
    first -= first != readings.begin();
    last += last != readings.end();
    return std::any_of(first, last, [&](const Reading& reading) {
      return !reading.is_set_by_user &&
             reading.megahertz < throttled_share * device.default_megahertz;
    });
  });
}

}  // namespace slowdiff
