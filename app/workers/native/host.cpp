#include "app/workers/native/host.hpp"

#include <dlfcn.h>

#include <algorithm>

#include "app/workers/native/module.hpp"
#include "probes/process/clock.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

HostState* host = nullptr;

int refuse(int status, const char* reason) {
  // The first reason is the cause; later ones follow from it.
  if (!host->refusal) {
    host->refusal = Refusal{status == SLOWDIFF_SKIPPED ? "skip" : "fail",
                            reason != nullptr ? reason : "the workload gave no reason"};
  }
  return status;
}

const char* text(const char* name) {
  const auto found = host->params.find(name);
  return found == host->params.end() ? nullptr : found->second.text.c_str();
}

double number(const char* name, double fallback) {
  const auto found = host->params.find(name);
  if (found == host->params.end()) return fallback;
  const HostState::Parameter& parameter = found->second;
  if (parameter.number) return *parameter.number;
  if (const auto quantity = parse_quantity(parameter.text)) return quantity->value;
  const std::string reason =
      "the parameter " + found->first + " must be a number, not \"" + parameter.text + "\"";
  refuse(SLOWDIFF_FAILED, reason.c_str());
  return fallback;
}

int need_memory(std::uint64_t bytes) {
  if (!host->free_memory_bytes) return SLOWDIFF_OK;
  // A margin for page tables, and for whatever else starts meanwhile.
  const auto free_bytes = static_cast<double>(*host->free_memory_bytes);
  if (static_cast<double>(bytes) <= 0.95 * free_bytes) return SLOWDIFF_OK;
  const std::string reason = "needs " + format_bytes(static_cast<double>(bytes)) +
                             " of memory, and " + format_bytes(free_bytes) + " is free";
  return refuse(SLOWDIFF_SKIPPED, reason.c_str());
}

void set_environment(const char* key, const char* value) {
  if (key != nullptr && value != nullptr) reply({"environment", key, value});
}

void set_cold_seconds(const char* phase, double seconds) {
  reply({"cold", phase, number_word(seconds)});
}

void* cuda_stream() {
  try {
    if (host->device == nullptr) host->device = &open_device(host->device_module);
    return host->device->stream();
  } catch (const Refusal& refusal) {
    if (!host->refusal) host->refusal = refusal;
    return nullptr;
  }
}

[[noreturn]] void refuse_gpu(const char* state, const std::string& reason) {
  reply({"gpu", state});
  throw Refusal{"skip", reason};
}

}  // namespace

const slowdiff_host* bind_host(HostState& state) {
  static const slowdiff_host functions{
      .version = SLOWDIFF_PLUGIN_VERSION,
      .text = text,
      .number = number,
      .fail = [](const char* reason) { return refuse(SLOWDIFF_FAILED, reason); },
      .skip = [](const char* reason) { return refuse(SLOWDIFF_SKIPPED, reason); },
      .need_memory = need_memory,
      .allow_calls_per_reset =
          [](std::uint64_t calls) { host->calls_per_reset = std::max<std::uint64_t>(calls, 1); },
      .set_work = [](const char* unit,
                     double amount) { reply({"work", unit, number_word(amount)}); },
      .set_counter = [](const char* name, double value) { host->counters[name] = value; },
      .set_environment = set_environment,
      .set_cold_seconds = set_cold_seconds,
      .cuda_stream = cuda_stream};
  host = &state;
  return &functions;
}

Device& open_device(const std::string& module) {
  if (module.empty()) {
    refuse_gpu("no_toolkit", "no CUDA toolkit: slowdiff was built without its GPU modules");
  }
  const auto [library, failure] = open_module(module);
  if (library == nullptr) refuse_gpu("no_toolkit", "no CUDA toolkit: " + failure);
  void* entry = dlsym(library, "slowdiff_device");
  if (entry == nullptr) refuse_gpu("no_toolkit", std::string("no CUDA toolkit: ") + dlerror());
  Device& device = *reinterpret_cast<Device* (*)()>(entry)();

  const double start = monotonic_seconds();
  const char* reason = "";
  switch (device.open(&reason)) {
    case DeviceState::ready:
      break;
    case DeviceState::no_driver:
      refuse_gpu("no_driver", reason);
    case DeviceState::old_driver:
      refuse_gpu("old_driver", reason);
    case DeviceState::no_device:
      refuse_gpu("no_device", reason);
    case DeviceState::broken:
      refuse_gpu("broken", reason);
  }
  set_cold_seconds("context", monotonic_seconds() - start);
  reply({"gpu", "ready"});
  device.describe(set_environment);
  return device;
}

}  // namespace slowdiff
