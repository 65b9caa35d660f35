#include "probes/tracing/spool_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <utility>

#include "probes/tracing/spool/hand_over.hpp"
#include "probes/tracing/spool/record.hpp"
#include "reports/model/trace_names.hpp"
#include "support/demangle.hpp"

namespace slowdiff {
namespace {

// Takes them from the front of a record's text.
template <class Details>
Details take_details(std::string_view& text) {
  Details details;
  if (text.size() < sizeof details) return details;
  std::memcpy(&details, text.data(), sizeof details);
  text.remove_prefix(sizeof details);
  return details;
}

std::string uuid_of(const SpoolDevice& device) {
  std::string text = "GPU";
  for (std::size_t i = 0; i < device.uuid.size(); ++i) {
    const bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
    text += fmt::format("{}{:02x}", starts_group ? "-" : "", device.uuid[i]);
  }
  return text;
}

// Turns the records of one spool into events.
class SpoolReader {
 public:
  SpoolReader(Recorded& recorded, std::uint32_t& last_correlation)
      : recorded_(recorded),
        trace_(recorded.trace),
        correlation_offset_(last_correlation),
        last_correlation_(last_correlation) {}

  void read_chunk(std::string_view chunk) {
    SpoolRecord record;
    while (chunk.size() >= sizeof record) {
      std::memcpy(&record, chunk.data(), sizeof record);
      if (record.size == 0) return;
      if (record.size > chunk.size() || record.size < sizeof record + record.text_size) {
        return add_problem("the program overwrote some of its own trace");
      }
      last_ns_ = std::max({last_ns_, record.start_ns, record.end_ns});
      add(record, chunk.substr(sizeof record, record.text_size));
      chunk.remove_prefix(record.size);
    }
  }

  void finish(ProcessEnd root) {
    if (!finished_ && process_ == std::to_string(root.pid)) last_ns_ = root.time_ns;
    const auto close_open = [&](const TraceEvent& range) {
      close(range, last_ns_);
      ++recorded_.open_range_count;
    };
    for (const auto& [key, stack] : pushed_) std::ranges::for_each(stack, close_open);
    for (const auto& [id, range] : started_) close_open(range.event);
    for (const auto& [context, id] : device_of_context_) {
      std::vector<WorkingDevice>& working = recorded_.working_devices;
      if (std::ranges::count(working, devices_[id].uuid, &WorkingDevice::uuid) > 0) continue;
      working.push_back(devices_[id]);
    }
    for (const auto& [wait, name] : waits_) {
      SpoolRecord placed = wait;
      placed.device = device_of_context_[wait.context];
      add_timed(EventKind::device_wait, placed, name, stream_track(placed));
    }
    if (has_context_ && !finished_) {
      add_problem("a process crashed or left by _exit or exec, so its last GPU work is missing");
    }
  }

 private:
  struct Started {
    TraceEvent event;
    std::uint32_t thread = 0;
    std::uint64_t nesting = 0;
  };

  void add(const SpoolRecord& record, std::string_view text) {
    switch (record.kind) {
      case RecordKind::nvtx_opened:
      case RecordKind::cupti_opened:
        return open(record, text);
      case RecordKind::push:
        nesting_[record.place] += record.start_ns;
        return pushed_[{record.place, record.amount}].push_back(range(record, text));
      case RecordKind::pop:
        return pop(record);
      case RecordKind::range_start:
        started_[record.amount] = {range(record, text), record.place, nesting_[record.place]};
        return;
      case RecordKind::range_end:
        return end(record);
      case RecordKind::mark:
        return mark(record, text);
      case RecordKind::thread_name:
        trace_.thread_names[thread_track(record)] = text;
        return;
      case RecordKind::kernel:
        return add_kernel(record, text);
      case RecordKind::copy:
        return add_work(EventKind::copy, record, trace_.names.id(text));
      case RecordKind::memset:
        return add_work(EventKind::memset, record, trace_.names.id(text));
      case RecordKind::device_wait:
        if (record.start_ns != 0) waits_.emplace_back(record, trace_.names.id(text));
        return;
      case RecordKind::runtime_call:
        return add_call(EventKind::runtime_call, record, text);
      case RecordKind::driver_call:
        return add_call(EventKind::driver_call, record, text);
      case RecordKind::device:
        return add_device(record.device, text);
      case RecordKind::context:
        has_context_ = true;
        return;
      case RecordKind::dropped:
        trace_.dropped_count += record.amount;
        return;
      case RecordKind::problem:
        recorded_.tracer_fault = text;
        return add_problem(text);
      case RecordKind::finished:
        finished_ = true;
        return;
    }
  }

  void open(const SpoolRecord& record, std::string_view program) {
    (record.kind == RecordKind::cupti_opened ? recorded_.used_cuda : recorded_.used_nvtx) = true;
    process_ = std::to_string(record.place);
    trace_.process_names[process_] = program;
    trace_.dropped_count += record.amount;
    if (record.amount > 0) {
      add_problem("the trace outgrew 1 GiB a process, or the room in TMPDIR: trace a shorter run");
    }
  }

  void add_problem(std::string_view problem) {
    if (std::ranges::count(trace_.incomplete, problem) == 0)
      trace_.incomplete.emplace_back(problem);
  }

  std::uint32_t thread_track(const SpoolRecord& record) {
    return trace_.track_id(process_, std::to_string(record.place));
  }

  // CUPTI gives all ones for a wait on no single stream, which Kineto shows as -1.
  std::uint32_t stream_track(const SpoolRecord& record) {
    return trace_.track_id(std::to_string(record.device),
                           std::to_string(static_cast<std::int32_t>(record.place)));
  }

  std::uint32_t kernel_name(std::string_view mangled) {
    const auto [entry, is_new] = kernel_names_.try_emplace(std::string(mangled));
    if (is_new) entry->second = trace_.names.id(demangled(entry->first));
    return entry->second;
  }

  TraceEvent range(const SpoolRecord& record, std::string_view name) {
    TraceEvent event{.start_ns = static_cast<std::int64_t>(record.start_ns)};
    trace_.name_range(name, event);
    event.track = thread_track(record);
    return event;
  }

  void close(TraceEvent event, std::uint64_t end_ns) {
    event.end_ns = std::max(event.start_ns, static_cast<std::int64_t>(end_ns));
    trace_.events.push_back(event);
  }

  void mark(const SpoolRecord& record, std::string_view name) {
    TraceEvent event = range(record, name);
    event.kind = EventKind::mark;
    close(event, record.start_ns);
  }

  void pop(const SpoolRecord& record) {
    auto& stack = pushed_[{record.place, record.amount}];
    if (stack.empty()) return;  // pushed before a fork
    nesting_[record.place] -= stack.back().start_ns;
    close(stack.back(), record.start_ns);
    stack.pop_back();
  }

  // A range that ends on another thread, or crosses a pushed one, gets a track of its own.
  void end(const SpoolRecord& record) {
    auto found = started_.extract(record.amount);
    if (!found) return;
    auto& [event, thread, nesting] = found.mapped();
    if (thread != record.place || nesting != nesting_[thread]) {
      event.track = trace_.track_id(process_, fmt::format("{} async", thread));
    }
    close(event, record.start_ns);
  }

  void add_device(std::uint32_t id, std::string_view text) {
    const auto device = take_details<SpoolDevice>(text);
    devices_[id] = {uuid_of(device), device.kilohertz / 1e3};
    trace_.device_names[std::to_string(id)] = text;
    trace_.device_limits[std::to_string(id)] = {
        device.major,  device.minor,     device.multiprocessors, device.warps,
        device.blocks, device.registers, device.shared_bytes};
  }

  void add_call(EventKind kind, SpoolRecord record, std::string_view name) {
    const bool has_failed = std::exchange(record.amount, 0) != 0;
    add_timed(kind, record, trace_.names.id(has_failed ? failed_call_name(name) : name),
              thread_track(record));
  }

  void add_kernel(const SpoolRecord& record, std::string_view text) {
    const auto stored = take_details<SpoolLaunch>(text);
    KernelLaunch launch{Extent{stored.grid[0], stored.grid[1], stored.grid[2]},
                        Extent{stored.block[0], stored.block[1], stored.block[2]}, stored.registers,
                        stored.shared_bytes, stored.local_bytes};
    if (stored.local_total_bytes > 0) launch.local_total_bytes = stored.local_total_bytes;
    add_work(EventKind::kernel, record, kernel_name(text), trace_.kernel_detail_id({launch}));
  }

  void add_work(EventKind kind, const SpoolRecord& record, std::uint32_t name,
                std::uint32_t detail = 0) {
    has_context_ = true;
    device_of_context_[record.context] = record.device;
    add_timed(kind, record, name, stream_track(record), detail);
  }

  void add_timed(EventKind kind, const SpoolRecord& record, std::uint32_t name, std::uint32_t track,
                 std::uint32_t detail = 0) {
    if (record.start_ns == 0 || record.end_ns < record.start_ns) {
      trace_.invalid_count += kind != EventKind::device_wait;
      return;
    }
    TraceEvent event{.start_ns = static_cast<std::int64_t>(record.start_ns), .name = name};
    // Each process numbers its calls from 1.
    event.correlation = record.correlation == 0 ? 0 : record.correlation + correlation_offset_;
    last_correlation_ = std::max(last_correlation_, event.correlation);
    event.detail = detail;
    event.bytes = record.amount;
    event.track = track;
    event.kind = kind;
    close(event, record.end_ns);
  }

  Recorded& recorded_;
  Trace& trace_;
  const std::uint32_t correlation_offset_;
  std::uint32_t& last_correlation_;

  std::string process_;
  bool has_context_ = false;  // without one, as when it only counts devices, it has no work to lose
  bool finished_ = false;
  std::uint64_t last_ns_ = 0;
  // By thread and domain.
  std::map<std::pair<std::uint32_t, std::uint64_t>, std::vector<TraceEvent>> pushed_;
  // By thread: the sum of its open pushed ranges' starts, which changes whenever they do.
  std::map<std::uint32_t, std::uint64_t> nesting_;
  std::map<std::uint64_t, Started> started_;
  std::map<std::string, std::uint32_t> kernel_names_;
  std::map<std::uint32_t, std::uint32_t> device_of_context_;
  std::map<std::uint32_t, WorkingDevice> devices_;
  // With their names. They tell only a context, whose device may come in a later record.
  std::vector<std::pair<SpoolRecord, std::uint32_t>> waits_;
};

}  // namespace

Recorded read_spools(const std::string& folder, ProcessEnd root) {
  Recorded recorded;
  std::uint32_t last_correlation = 0;
  std::string chunk;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (entry.path().filename() == HandOver::file_name) continue;
    chunk.resize(spool_chunk_bytes);
    std::ifstream file(entry.path(), std::ios::binary);
    SpoolReader reader(recorded, last_correlation);
    bool has_chunk = false;
    while (file.read(chunk.data(), std::ssize(chunk))) {
      reader.read_chunk(chunk);
      has_chunk = true;
    }
    reader.finish(root);
    if (!has_chunk) error = std::make_error_code(std::errc::no_space_on_device);
  }
  if (error) {
    recorded.trace.incomplete.push_back(fmt::format(
        "a process could not keep its trace in {}: set TMPDIR to a folder with room", folder));
  }
  return recorded;
}

}  // namespace slowdiff
