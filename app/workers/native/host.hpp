#pragma once

#include <slowdiff/plugin.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "app/workers/protocol/serve.hpp"
#include "kernels/device.hpp"

namespace slowdiff {

// What the functions of slowdiff_host read and write.
struct HostState {
  struct Parameter {
    std::string text;
    std::optional<double> number;
  };

  std::map<std::string, Parameter> params;
  std::optional<std::uint64_t> free_memory_bytes;
  std::string device_module;  // empty if it was not built
  Device* device = nullptr;   // once the workload has asked for a stream
  std::uint64_t calls_per_reset = 1;
  std::map<std::string, double> counters;
  std::optional<Refusal> refusal;
};

// A process has one host: its functions are plain C, and take no context.
const slowdiff_host* bind_host(HostState& state);

// Loads the device module and opens the GPU. If that fails, replies why not and throws Refusal.
Device& open_device(const std::string& module);

}  // namespace slowdiff
