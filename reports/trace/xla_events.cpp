#include "reports/trace/xla_events.hpp"

#include <algorithm>
#include <charconv>
#include <unordered_map>

#include "reports/trace/event_arguments.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

enum class Line { other, host, stream, steps, derived };

// XLA writes every argument as text: "12", or "kind_src:pinned size:4096 async:1".
std::uint64_t number_after(std::string_view label, const Value* argument) {
  if (!argument) return 0;
  const std::string_view text = argument->text();
  const std::size_t at = text.find(label);
  std::uint64_t number = 0;
  if (at != text.npos) std::from_chars(text.data() + at + label.size(), text.end(), number);
  return number;
}

// "regs:32 static_shared:0 dynamic_shared:0 grid:8,1,1 block:128,1,1 occ_pct:50"
KernelLaunch launch_in(const Value& details) {
  const auto amount = [&](std::string_view label) -> std::optional<std::uint32_t> {
    if (!contains(details.text(), label)) return std::nullopt;
    return number_after(label, &details);
  };
  const auto extent = [&](std::string_view label) -> std::optional<Extent> {
    const std::string_view text = details.text();
    const std::size_t at = text.find(label);
    if (at == text.npos) return std::nullopt;
    Extent sizes;
    const char* next = text.data() + at + label.size();
    for (std::uint32_t* size : {&sizes.x, &sizes.y, &sizes.z}) {
      next = std::from_chars(next, text.end(), *size).ptr;
      next += next != text.end();
    }
    return sizes;
  };
  KernelLaunch launch{extent("grid:"), extent("block:"), amount("regs:"), amount("static_shared:")};
  if (const auto dynamic = amount("dynamic_shared:")) {
    launch.shared_bytes = launch.shared_bytes.value_or(0) + *dynamic;
  }
  if (const auto percent = amount("occ_pct:")) launch.occupancy = *percent / 100.0;
  return launch;
}

// The program's own name for it, "jit(step)/attention/dot_general", or else the compiler's.
std::string_view operator_in(const Value& args) {
  for (const char* key : {"name", "tf_op"}) {
    const std::string& path = member(args, key).text();
    if (contains(path, "/")) return path;
  }
  return member(args, "hlo_op").text();
}

Line line_of(const Trace& trace, std::uint32_t track) {
  const auto process = trace.process_names.find(std::string(trace.track(track).process));
  if (process == trace.process_names.end()) return Line::other;
  if (contains(process->second, "/host:")) return Line::host;
  const bool is_gpu = contains(process->second, "/device:GPU:");
  if (!is_gpu && !contains(process->second, "/device:TPU:")) return Line::other;
  const auto thread = trace.thread_names.find(track);
  if (thread == trace.thread_names.end()) return is_gpu ? Line::stream : Line::derived;
  if (thread->second == "Steps") return Line::steps;
  // A TPU has no streams, and runs one module at a time.
  return thread->second.starts_with(is_gpu ? "Stream" : "XLA Modules") ? Line::stream
                                                                       : Line::derived;
}

EventKind kind_of_work(std::string_view name) {
  if (name.starts_with("Memcpy") || name.starts_with("MEMCPY")) return EventKind::copy;
  return name.starts_with("Memset") ? EventKind::memset : EventKind::kernel;
}

}  // namespace

void read_xla_arguments(const Value& args, TraceEvent& range, Trace& trace) {
  if (const Value* details = args.find("kernel_details"); details || args.find("hlo_op")) {
    KernelDetail detail;
    if (details) detail.launch = launch_in(*details);
    if (const std::string_view op = operator_in(args); !op.empty()) detail.op = trace.names.id(op);
    if (range.kind == EventKind::annotation) range.detail = trace.kernel_detail_id(detail);
  }
  if (args.find("step_num")) range.kind = EventKind::step;
  range.correlation = static_cast<std::uint32_t>(number_after("", args.find("correlation_id")));
  range.bytes = number_after("size:", args.find("memcpy_details")) +
                number_after("num_bytes:", args.find("memset_details"));
}

void classify_xla_events(Trace& trace, std::vector<TraceEvent>& device_steps) {
  const auto is_xla = [](const auto& process) {
    return contains(process.second, "/device:") || contains(process.second, "/host:");
  };
  if (std::ranges::none_of(trace.process_names, is_xla)) return;

  std::unordered_map<std::uint32_t, Line> lines;  // by track
  for (TraceEvent& event : trace.events) {
    if (event.kind != EventKind::annotation && event.kind != EventKind::step) continue;
    const auto [entry, is_new] = lines.try_emplace(event.track);
    if (is_new) entry->second = line_of(trace, event.track);
    const std::string& name = trace.names[event.name];
    switch (entry->second) {
      case Line::other:
        break;
      case Line::host:
        if (event.kind == EventKind::step) break;
        if (name.starts_with('$')) event.kind = EventKind::python_function;
        if (event.correlation != 0) event.kind = EventKind::driver_call;
        event.bytes = 0;
        break;
      case Line::stream:
        event.kind = kind_of_work(name);
        break;
      case Line::steps:
        device_steps.emplace_back(event).kind = EventKind::step;
        [[fallthrough]];
      case Line::derived:
        event.kind = EventKind::mark;
    }
  }
  std::erase_if(trace.events,
                [](const TraceEvent& event) { return event.kind == EventKind::mark; });
}

}  // namespace slowdiff
