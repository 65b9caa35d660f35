#include "reports/trace/trace_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "reports/trace/analysis.hpp"
#include "reports/trace/event_arguments.hpp"
#include "reports/trace/python_frames.hpp"
#include "reports/trace/xla_events.hpp"
#include "support/error.hpp"
#include "support/secrets.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t longest_track_name = 200;

// Microseconds since 1970 leave a double no room for nanoseconds, so those come from the spelling.
std::optional<std::int64_t> nanoseconds_of(const Value& microseconds) {
  constexpr double least = -1e14, most = 4e15;  // sums and differences then fit 64 bits
  const auto number = number_of(microseconds);
  if (!number || !(*number > least && *number < most)) return {};

  const std::string& text = microseconds.text();
  if (*number < 1e12 || text.empty() || text.find_first_of("eE") != std::string::npos) {
    const double whole = std::floor(*number);
    return static_cast<std::int64_t>(whole) * 1000 + std::llround((*number - whole) * 1000);
  }
  std::int64_t result = 0;
  const char* const end = text.data() + text.size();
  const char* next = std::from_chars(text.data(), end, result).ptr;
  for (int place = 0; place < 3; ++place) {
    next += next != end;
    result = result * 10 + (next != end ? *next - '0' : 0);
  }
  return result;
}

struct Category {
  std::string_view name;
  std::optional<EventKind> kind;  // none for those that repeat other events or frame the trace
};

// Kineto renamed its categories in 2022; the capitalised ones are the old.
constexpr auto categories = std::to_array<Category>({
    {"cpu_op", EventKind::operation},
    {"cuda_runtime", EventKind::runtime_call},
    {"kernel", EventKind::kernel},
    {"python_function", EventKind::python_function},
    {"cuda_driver", EventKind::driver_call},
    {"gpu_memcpy", EventKind::copy},
    {"gpu_memset", EventKind::memset},
    {"Operator", EventKind::operation},
    {"Runtime", EventKind::runtime_call},
    {"Kernel", EventKind::kernel},
    {"Memcpy", EventKind::copy},
    {"Memset", EventKind::memset},
    {"xpu_runtime", EventKind::runtime_call},
    {"gpu_user_annotation", {}},
    {"cuda_sync", {}},
    {"cuda_profiler_range", {}},
    {"overhead", {}},
    {"Trace", {}},
});

std::optional<EventKind> kind_of(std::string_view category, std::string_view name) {
  const auto* known = std::ranges::find(categories, category, &Category::name);
  const auto kind = known == categories.end() ? EventKind::annotation : known->kind;
  if (kind != EventKind::annotation && kind != EventKind::operation) return kind;
  if (name.starts_with(step_prefix)) return EventKind::step;
  // Old traces filed the user's ranges with the operators, whose names have a namespace.
  if (category == "Operator" && name.find("::") == name.npos) return EventKind::annotation;
  return kind;
}

// All but the end and the track.
std::optional<TraceEvent> started(const Value& source, EventKind kind, Trace& trace) {
  const auto start_ns = nanoseconds_of(member(source, "ts"));
  if (!start_ns) return {};
  TraceEvent event{.start_ns = *start_ns, .kind = kind};
  const std::string& name = member(source, "name").text();
  const Value& args = member(source, "args");
  // Our own recordings mark the user's lines and modules with ranges.
  constexpr std::string_view line_prefix = "line: ";
  const bool is_line = name.starts_with(line_prefix);
  if (kind == EventKind::annotation && (is_line || name.starts_with("nn.Module: "))) {
    event.kind = EventKind::python_function;
    event.name = trace.names.id(std::string_view(name).substr(is_line ? line_prefix.size() : 0));
    return event;
  }
  if (kind == EventKind::annotation) {
    trace.name_range(name, event);
    read_xla_arguments(args, event, trace);
    return event;
  }
  event.name = trace.names.id(name);
  if (kind == EventKind::operation) read_operator_arguments(args, event, trace);
  if (kind == EventKind::kernel) read_kernel_arguments(args, event, trace);
  if (is_device_work(kind) || is_api_call(kind)) {
    event.correlation = static_cast<std::uint32_t>(count_of(member(args, "correlation")));
    if (kind != EventKind::kernel) event.bytes = count_of(member(args, "bytes"));
  }
  return event;
}

// CUDA spells 12.4 as 12040.
std::string cuda_version(std::uint64_t number) {
  return fmt::format("{}.{}", number / 1000, number % 1000 / 10);
}

void read_header(const Value& top, Trace& trace) {
  for (const Value& device : member(top, "deviceProperties").items()) {
    const std::string id = argument_text(member(device, "id"));
    trace.device_names[id] = member(device, "name").text();
    trace.device_limits[id] = read_device_limits(device);
  }
  for (const auto& [field, key] : {std::pair{"cuda_driver_version", "gpu.cuda_driver"},
                                   std::pair{"cuda_runtime_version", "gpu.cuda_runtime"}}) {
    if (const auto number = count_of(member(top, field))) {
      trace.environment[key] = cuda_version(number);
    }
  }
  for (const char* field : {"backend", "world_size", "nccl_version"}) {
    const std::string text = argument_text(member(member(top, "distributedInfo"), field));
    if (!text.empty()) trace.environment[std::string("distributed.") + field] = text;
  }

  for (const char* key : {"torch.threads", "torch.interop_threads"}) {
    if (const Value* count = top.find(key)) trace.environment[key] = argument_text(*count);
  }

  const Value& ours = member(top, "slowdiff");
  trace.calls_per_step = std::max<std::uint64_t>(1, count_of(member(ours, "calls_per_step")));
  trace.dropped_count += count_of(member(ours, "dropped_count"));
  trace.invalid_count += count_of(member(ours, "invalid_count"));
  for (const Value& reason : member(ours, "incomplete").items()) {
    trace.incomplete.push_back(reason.text());
  }
}

// PyTorch's profiler always records its own stopping, and the user's functions that enclose that.
bool holds_only_the_profiler(const Trace& trace) {
  std::int64_t last_start_ns = 0;
  for (const TraceEvent& event : trace.events) {
    if (event.kind == EventKind::python_function)
      last_start_ns = std::max(last_start_ns, event.start_ns);
  }
  return std::ranges::all_of(trace.events, [&](const TraceEvent& event) {
    if (event.kind != EventKind::python_function)
      return is_api_call(event.kind) || event.kind == EventKind::mark ||
             event.kind == EventKind::device_wait;
    return event.end_ns > last_start_ns || !users_place(trace.names[event.name]);
  });
}

}  // namespace

void TraceReader::add(const Value& event) {
  const std::string_view phase = member(event, "ph").text();
  if (phase == "B") return begin_range(event);
  if (phase == "E") return end_range(event);
  if (phase == "M") return name_track(event);
  if (phase != "X") return;

  const std::string_view category = member(event, "cat").text();
  const std::string_view name = member(event, "name").text();
  const bool is_device_step = category == "gpu_user_annotation" && name.starts_with(step_prefix);
  const auto kind = is_device_step ? EventKind::step : kind_of(category, name);
  if (!kind) return;

  auto parsed = started(event, *kind, trace_);
  const auto duration_ns = nanoseconds_of(member(event, "dur"));
  if (!parsed || !duration_ns || *duration_ns < 0) {
    ++trace_.invalid_count;
    return;
  }
  parsed->end_ns = parsed->start_ns + *duration_ns;
  if (is_device_step) return device_steps_.push_back(*parsed);
  keep(*parsed, event);
}

void TraceReader::name_track(const Value& event) {
  const std::string& what = member(event, "name").text();
  if (what != "thread_name" && what != "process_name") return;
  const std::uint32_t track = track_of(event);
  if (track == NameTable::overflow) return;
  std::string name = masked_start(member(member(event, "args"), "name").text(), longest_track_name);
  (what == "thread_name" ? trace_.thread_names[track]
                         : trace_.process_names[argument_text(member(event, "pid"))]) =
      std::move(name);
}

void TraceReader::begin_range(const Value& event) {
  const auto kind = kind_of(member(event, "cat").text(), member(event, "name").text());
  const auto parsed = kind ? started(event, *kind, trace_) : std::nullopt;
  trace_.invalid_count += kind && !parsed;
  open_[track_of(event)].push_back(parsed);
}

void TraceReader::end_range(const Value& event) {
  auto& open = open_[track_of(event)];
  if (open.empty()) return;  // it began before the recording did
  auto range = open.back();
  open.pop_back();
  if (!range) return;

  const auto end_ns = nanoseconds_of(member(event, "ts"));
  if (!end_ns || *end_ns < range->start_ns) {
    ++trace_.invalid_count;
    return;
  }
  range->end_ns = *end_ns;
  keep(*range, event);
}

void TraceReader::keep(TraceEvent event, const Value& source) {
  event.track = track_of(source);
  trace_.events.push_back(event);
}

std::uint32_t TraceReader::track_of(const Value& event) {
  return trace_.track_id(argument_text(member(event, "pid")), argument_text(member(event, "tid")));
}

// CUPTI writes 0 for a time that it could not get, but some tools' clocks do start at 0. The two
// differ in whether the other events follow soon.
void TraceReader::drop_unset_times() {
  constexpr std::int64_t soon_ns = 60'000'000'000;
  std::int64_t first_ns = std::numeric_limits<std::int64_t>::max(), last_ns = 0;
  for (const TraceEvent& event : trace_.events) {
    if (event.start_ns <= 0) continue;
    first_ns = std::min(first_ns, event.start_ns);
    last_ns = std::max(last_ns, event.end_ns);
  }
  if (last_ns == 0 || first_ns < std::max(soon_ns, last_ns - first_ns)) return;
  trace_.invalid_count +=
      std::erase_if(trace_.events, [](const TraceEvent& event) { return event.start_ns <= 0; });
}

Report TraceReader::finish(const Value& top, const std::string& file) {
  read_header(top, trace_);
  classify_xla_events(trace_, device_steps_);
  const auto is_step = [](const TraceEvent& event) { return event.kind == EventKind::step; };
  if (!device_steps_.empty() && std::ranges::none_of(trace_.events, is_step)) {
    trace_.step_source = StepSource::device;
    trace_.events.insert(trace_.events.end(), device_steps_.begin(), device_steps_.end());
  }
  drop_unset_times();

  std::size_t unended = 0;
  for (const auto& [track, open] : open_) {
    unended += std::ranges::count_if(open, [](const auto& range) { return range.has_value(); });
  }
  if (unended > 0) trace_.incomplete.push_back(fmt::format("ranges with no end: {}", unended));

  Report report = trace_report(trace_);
  if (trace_.events.empty()) {
    const std::vector<std::string>& reasons = report.cases.front().gpu->incomplete;
    const std::string cause = reasons.empty()
                                  ? "record it again, with the profiler on while the work runs"
                                  : reasons.front();
    throw InputError(fmt::format("{}: this trace holds no timed events; {}", file, cause));
  }
  if (top.find("schemaVersion") && !top.find("slowdiff") && holds_only_the_profiler(trace_)) {
    throw InputError(fmt::format(
        "{}: this trace holds no steps, operators or kernels, as when a profiler's schedule has "
        "begun its next cycle; give the schedule repeat=1, or export in on_trace_ready",
        file));
  }
  if (const Value& rank = member(member(top, "distributedInfo"), "rank"); number_of(rank)) {
    report.cases.front().gpu->rank = count_of(rank);
  }
  if (!top.find("slowdiff")) report.source = top.find("schemaVersion") ? "kineto" : "chrome-trace";
  return report;
}

}  // namespace slowdiff
