#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "reports/model/environment.hpp"
#include "reports/model/gpu_work.hpp"
#include "reports/trace/intervals.hpp"

namespace slowdiff {

enum class EventKind : std::uint8_t {
  // On a stream of the device.
  kernel,
  copy,
  memset,
  device_wait,  // mirrors a synchronising call; drawn, never counted
  // On a thread of the host.
  runtime_call,
  driver_call,
  annotation,  // a range that the user or a library named
  operation,   // a framework's operator
  python_function,
  step,
  mark,  // an instant; drawn, never counted
};

inline bool is_device_work(EventKind kind) {
  return kind <= EventKind::memset;
}

inline bool is_api_call(EventKind kind) {
  return kind == EventKind::runtime_call || kind == EventKind::driver_call;
}

inline bool is_host_range(EventKind kind) {
  return kind >= EventKind::annotation && kind <= EventKind::python_function;
}

// Kept small, since a large trace has millions.
struct TraceEvent {
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;
  std::uint32_t name = 0;
  // Shared by device work and the call that launched it; 0 if unknown.
  std::uint32_t correlation = 0;
  std::uint32_t detail = 0;    // the id of an operator's inputs, or of a kernel's details
  std::uint32_t sequence = 0;  // shared by an operator and its backward one; 0 if unknown
  std::uint64_t bytes : 40 = 0;
  std::uint64_t track : 20 = 0;
  EventKind kind : 4 = EventKind::annotation;

  std::int64_t duration_ns() const { return end_ns - start_ns; }
  TimeInterval interval() const { return {start_ns, end_ns}; }
};

// Numbers distinct texts. Past its limits, new texts share the number `overflow`.
class NameTable {
 public:
  static constexpr std::uint32_t overflow = 0;

  NameTable();
  NameTable(NameTable&&) = default;
  NameTable& operator=(NameTable&&) = default;

  std::uint32_t id(std::string_view text);
  const std::string& operator[](std::uint32_t id) const { return texts_[id]; }
  std::size_t size() const { return texts_.size(); }

 private:
  std::deque<std::string> texts_;  // a deque, so that the keys below stay valid
  std::unordered_map<std::string_view, std::uint32_t> ids_;
  std::size_t bytes_ = 0;
};

// A thread of a process, or a stream of a device.
struct Track {
  std::string_view process, thread;
};

struct OperatorInputs {
  std::string_view shapes, types, strides;
};

struct KernelDetail {
  std::optional<KernelLaunch> launch;
  std::uint32_t op = 0;     // a name, where the kernel itself tells its operator
  std::uint32_t group = 0;  // the name of a collective's process group

  auto operator<=>(const KernelDetail&) const = default;
};

// What one multiprocessor of an NVIDIA GPU holds; 0 where the trace does not tell.
struct DeviceLimits {
  std::uint32_t major = 0, minor = 0;  // of the compute capability
  std::uint32_t multiprocessors = 0, warps = 0, blocks = 0, registers = 0, shared_bytes = 0;
};

// What a trace's events of the kind `step` stand for.
enum class StepSource : std::uint8_t {
  host,           // the program's loop, which the profiler may have cut anywhere
  device,         // the same as the GPU saw it, so they hold the work and not its launches
  timed_regions,  // our own, which are always whole
};

// What our tracers and imported files have in common.
struct Trace {
  std::deque<TraceEvent> events;
  NameTable names;
  Environment environment;
  std::map<std::uint32_t, std::string> thread_names;               // by track
  std::map<std::string, std::string> process_names, device_names;  // by Track::process
  std::map<std::string, DeviceLimits> device_limits;               // likewise
  std::vector<KernelDetail> kernel_details{{}};                    // the first tells nothing
  StepSource step_source = StepSource::host;
  std::uint64_t calls_per_step = 1;
  std::uint64_t dropped_count = 0;
  std::uint64_t invalid_count = 0;
  std::vector<std::string> incomplete;  // besides what the events and the counts show

  std::uint32_t track_id(std::string_view process, std::string_view thread);
  Track track(std::uint32_t id) const;
  std::uint32_t inputs_id(OperatorInputs inputs);
  OperatorInputs inputs(std::uint32_t id) const;
  std::uint32_t kernel_detail_id(const KernelDetail& detail);

  // Names an NVTX range, and gives it its kind: a step, an operator of PyTorch's emit_nvtx, such as
  // "aten::mm, seq = 7, op_id = 9, sizes = [[2, 3], [3, 4]]", or else an annotation.
  void name_range(std::string_view text, TraceEvent& range);

 private:
  NameTable tracks_, inputs_;
  std::map<KernelDetail, std::uint32_t> kernel_detail_ids_{{{}, 0}};
};

// "ProfilerStep#12", as PyTorch names one iteration.
inline constexpr std::string_view step_prefix = "ProfilerStep";

}  // namespace slowdiff
