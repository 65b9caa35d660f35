#pragma once

#include <slowdiff/plugin.h>

#include <cstdint>
#include <cstdlib>
#include <map>
#include <string>

#include "scenarios/builtins.hpp"

namespace slowdiff::kernels {

// A host that gives a workload its parameters and keeps what it is told. The interface's functions
// have no context, so only the newest one is in use.
class FakeHost {
 public:
  using Params = std::map<std::string, std::string>;

  FakeHost(const std::string& kernel, Params given) : params(std::move(given)) {
    slowdiff::Params defaults;
    kernel_catalogue().at(kernel).add_defaults(defaults);
    for (const auto& [key, value] : defaults) params.emplace(key, value.text);
    current = this;
  }
  FakeHost(const FakeHost&) = delete;

  const slowdiff_host* table() const {
    static const slowdiff_host functions{
        .version = SLOWDIFF_PLUGIN_VERSION,
        .text = text,
        .number = [](const char* name,
                     double fallback) { return text(name) ? std::atof(text(name)) : fallback; },
        .fail = stop<SLOWDIFF_FAILED>,
        .skip = stop<SLOWDIFF_SKIPPED>,
        .need_memory = need_memory,
        .allow_calls_per_reset = [](std::uint64_t calls) { current->calls_per_reset = calls; },
        .set_work = [](const char* unit, double amount) { current->work[unit] = amount; },
        .set_counter = [](const char* name, double value) { current->counters[name] = value; },
        .set_environment = [](const char* key,
                              const char* text) { current->environment[key] = text; },
        .set_cold_seconds = [](const char* phase, double time) { current->cold[phase] = time; },
        .cuda_stream = [] { return current->stream; }};
    return &functions;
  }

  Params params;
  std::uint64_t free_bytes = std::uint64_t{1} << 30;
  void* stream = nullptr;

  std::string reason;
  std::uint64_t calls_per_reset = 1;
  std::map<std::string, double> work, counters, cold;
  std::map<std::string, std::string> environment;

 private:
  static const char* text(const char* name) {
    const auto found = current->params.find(name);
    return found == current->params.end() ? nullptr : found->second.c_str();
  }

  template <int status>
  static int stop(const char* why) {
    current->reason = why;
    return status;
  }

  static int need_memory(std::uint64_t bytes) {
    return bytes <= current->free_bytes ? SLOWDIFF_OK : stop<SLOWDIFF_SKIPPED>("too large");
  }

  static inline FakeHost* current = nullptr;
};

}  // namespace slowdiff::kernels
