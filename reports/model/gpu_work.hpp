#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reports/model/places.hpp"

namespace slowdiff {

struct Extent {
  std::uint32_t x = 0, y = 0, z = 0;

  auto operator<=>(const Extent&) const = default;
  double volume() const { return static_cast<double>(x) * y * z; }
};

// How a kernel was launched. Registers and local memory are a thread's, shared memory a block's.
struct KernelLaunch {
  std::optional<Extent> grid, block;
  std::optional<std::uint32_t> registers, shared_bytes, local_bytes;
  std::optional<std::uint64_t> local_total_bytes;  // reserved on the whole GPU
  std::optional<double> occupancy;  // the share of the GPU's warps that it can keep resident

  auto operator<=>(const KernelLaunch&) const = default;
};

// What the host was in when it made a call. Each part is empty where the trace lacks it.
struct Origin {
  std::string op;             // a framework's operator
  std::string shapes, types;  // of its inputs: "[[64, 768], [768]]", "float"
  std::string strides;        // on the host, of the first input that is not contiguous
  std::string forward_op;     // of a backward operator, whose module and source are that one's
  std::string range;          // the innermost annotation, where there is no operator
  std::string module;         // the innermost two: "Attention_3/Linear_12"
  std::optional<Place> source;

  auto operator<=>(const Origin&) const = default;
  const std::string& op_or_range() const { return op.empty() ? range : op; }
};

enum class WorkKind : std::uint8_t { kernel, copy, memset, sync, allocation, idle, host_operator };

// All that the steps did of one name, origin and launch.
struct WorkTotal {
  WorkKind kind = WorkKind::kernel;
  std::string name;  // for idle time, what the GPU waited for; on the host, the innermost operator
  Origin origin;
  std::optional<KernelLaunch> launch;
  bool in_graph = false;  // replayed by a CUDA graph
  std::uint64_t count = 0;
  std::uint64_t calls = 0;  // of the operator, each counted with its first kernel
  double seconds = 0;
};

// Adds up equal rows, longest first. Past `most`, rows keep only their kind, name and operator, and
// past twice as many only their kind.
std::vector<WorkTotal> merged(std::vector<WorkTotal> work, std::size_t most);

}  // namespace slowdiff
