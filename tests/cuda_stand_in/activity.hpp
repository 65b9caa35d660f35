#pragma once

#include <cupti.h>

#include <cstdint>
#include <functional>

// Writes the activity records that a CUPTI client has enabled.
namespace stand_in::activity {

struct Origin {
  std::uint32_t correlation = 0;
  std::uint32_t stream = 0;
};

struct Resources {
  unsigned registers = 0, shared_bytes = 0, local_bytes = 0;
};

// A device record enters its buffer when the work is queued, and gets its times from this.
using Finish = std::function<void(std::uint64_t start, std::uint64_t end)>;

// Nanoseconds on the client's clock.
std::uint64_t now();

Finish kernel(Origin origin, const char* name, dim3 grid, dim3 block, Resources resources);
Finish copy(Origin origin, CUpti_ActivityMemcpyKind kind, CUpti_ActivityMemoryKind from,
            CUpti_ActivityMemoryKind to, std::size_t bytes);
Finish fill(Origin origin, int value, std::size_t bytes);

// Calls the subscriber, if it has asked to hear of this runtime call.
void notify(CUpti_ApiCallbackSite site, CUpti_CallbackId id, const char* name,
            std::uint32_t correlation, cudaError_t status);

// Likewise for the creation of the context.
void notify_context();

// These two end now.
void api_call(CUpti_CallbackId id, std::uint32_t correlation, std::uint64_t start, int status);
void synchronization(Origin origin, CUpti_ActivitySynchronizationType type, std::uint64_t start);

}  // namespace stand_in::activity
