#include "reports/trace/chrome_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include <set>
#include <utility>

#include "reports/trace/analysis.hpp"
#include "reports/trace/launches.hpp"
#include "support/json_text.hpp"
#include "support/output_file.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t piece_bytes = 1 << 20;
constexpr std::size_t most_lanes = 64;

// In the order of EventKind.
constexpr std::array category_names{"kernel",          "gpu_memcpy",     "gpu_memset",
                                    "cuda_sync",       "cuda_runtime",   "cuda_driver",
                                    "user_annotation", "cpu_op",         "python_function",
                                    "user_annotation", "user_annotation"};
static_assert(category_names.size() == static_cast<std::size_t>(EventKind::mark) + 1);

std::string in_json(std::string_view text) {
  return write_json(std::string(text), false);
}

// A process or thread: a number wherever it is one.
std::string identifier(std::string_view text) {
  const bool numeric = !text.empty() && text.find_first_not_of("-0123456789") == text.npos;
  return numeric ? std::string(text) : in_json(text);
}

std::string microseconds(std::int64_t ns) {
  return fmt::format("{}.{:03}", ns / 1000, ns % 1000);
}

std::string fields_of(const DeviceLimits& device) {
  return fmt::format(
      R"(,"computeMajor":{},"computeMinor":{},"numSms":{},"warpSize":32,)"
      R"("maxThreadsPerMultiprocessor":{},"regsPerMultiprocessor":{},"sharedMemPerMultiprocessor":{})",
      device.major, device.minor, device.multiprocessors, 32 * device.warps, device.registers,
      device.shared_bytes);
}

std::string fields_of(const KernelLaunch& launch) {
  std::string text;
  for (const auto& [key, sizes] : {std::pair{"grid", launch.grid}, {"block", launch.block}}) {
    if (sizes) text += fmt::format(R"(,"{}":[{},{},{}])", key, sizes->x, sizes->y, sizes->z);
  }
  for (const auto& [key, amount] : {std::pair{"registers per thread", launch.registers},
                                    {"shared memory", launch.shared_bytes},
                                    {"local memory", launch.local_bytes}}) {
    if (amount) text += fmt::format(R"(,"{}":{})", key, *amount);
  }
  if (const auto& total = launch.local_total_bytes) {
    text += fmt::format(R"(,"local memory total":{})", *total);
  }
  return text;
}

bool on_device(EventKind kind) {
  return is_device_work(kind) || kind == EventKind::device_wait;
}

// Viewers drop an event that overlaps another of its thread without nesting in it, so those go to
// further lanes.
class Lanes {
 public:
  std::size_t place(const TraceEvent& event) {
    for (std::size_t lane = 0;; ++lane) {
      if (lane == open_ends_.size()) open_ends_.emplace_back();
      auto& ends = open_ends_[lane];
      while (!ends.empty() && ends.back() <= event.start_ns) ends.pop_back();
      if (ends.empty() || event.end_ns <= ends.back() || lane + 1 == most_lanes) {
        ends.push_back(event.end_ns);
        return lane;
      }
    }
  }

 private:
  std::vector<std::vector<std::int64_t>> open_ends_;
};

class ChromeWriter {
 public:
  ChromeWriter(const Trace& trace, const Secrets& secrets, const WritePiece& write)
      : trace_(trace),
        secrets_(secrets),
        write_(write),
        launches_(trace),
        quoted_names_(trace.names.size()) {}

  void write_all() {
    write_header();
    for (const TraceEvent& event : trace_.events) {
      write_event(event);
      if (text_.size() < piece_bytes) continue;
      write_(text_);
      text_.clear();
    }
    write_names();
    text_ += "\n]}\n";
    write_(text_);
  }

 private:
  template <class... Arguments>
  void append(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_ += fmt::format(format, std::forward<Arguments>(arguments)...);
  }

  void begin_event(char phase, const std::string& place) {
    append("{}\n{{\"ph\":\"{}\",{},", first_ ? "" : ",", phase, place);
    first_ = false;
  }

  std::string place_of(std::uint32_t id, std::size_t lane = 0) const {
    const Track track = trace_.track(id);
    return fmt::format(R"("pid":{},"tid":{})", identifier(track.process),
                       lane == 0 ? identifier(track.thread)
                                 : in_json(fmt::format("{} ({})", track.thread, lane + 1)));
  }

  void write_header() {
    std::string devices;
    for (const auto& [id, name] : trace_.device_names) {
      const auto limits = trace_.device_limits.find(id);
      devices += fmt::format(R"({}{{"id":{},"name":{}{}}})", devices.empty() ? "" : ",",
                             identifier(id), in_json(name),
                             limits == trace_.device_limits.end() ? "" : fields_of(limits->second));
    }
    Value incomplete = Value::array();
    for (const std::string& reason : trace_.incomplete) incomplete.push(reason);
    Value ours = Value::object();
    ours.set("calls_per_step", trace_.calls_per_step).set("incomplete", incomplete);
    ours.set("dropped_count", trace_.dropped_count).set("invalid_count", trace_.invalid_count);
    append(R"({{"schemaVersion":1,"displayTimeUnit":"ms","deviceProperties":[{}],)", devices);
    append("\n\"slowdiff\":{},\n\"traceEvents\":[", write_json(ours, false));
  }

  void write_event(const TraceEvent& event) {
    std::string& name = quoted_names_[event.name];
    if (name.empty()) name = in_json(secrets_.masked(trace_.names[event.name]));
    const bool instant = event.kind == EventKind::mark;
    const std::string place = place_of(event.track, instant ? 0 : lanes_[event.track].place(event));

    begin_event(instant ? 'i' : 'X', place);
    append(R"("cat":"{}","name":{},"ts":{})", category_names[static_cast<std::size_t>(event.kind)],
           name, microseconds(event.start_ns));
    text_ += instant ? R"(,"s":"t")" : ",\"dur\":" + microseconds(event.duration_ns());
    if (is_api_call(event.kind)) append(R"(,"args":{{"correlation":{}}})", event.correlation);
    if (on_device(event.kind)) write_device_args(event);
    if (event.kind == EventKind::operation) {
      append(R"(,"args":{{"Sequence number":{},"Input Dims":{}}})",
             std::int64_t{event.sequence} - 1, in_json(trace_.inputs(event.detail).shapes));
    }
    text_ += '}';
    if (is_device_work(event.kind)) write_arrow(event, place);
  }

  void write_device_args(const TraceEvent& event) {
    streams_.insert(event.track);
    const Track track = trace_.track(event.track);
    append(R"(,"args":{{"device":{},"stream":{},"correlation":{})", identifier(track.process),
           identifier(track.thread), event.correlation);
    if (event.kind == EventKind::copy || event.kind == EventKind::memset) {
      append(R"(,"bytes":{})", std::uint64_t{event.bytes});
    }
    if (const auto& launch = trace_.kernel_details[event.detail].launch)
      text_ += fields_of(*launch);
    text_ += '}';
  }

  // From a launch to its work; of a graph's many kernels, only to the first.
  void write_arrow(const TraceEvent& work, const std::string& place) {
    const TraceEvent* launch = launches_.of(work);
    if (!launch || std::exchange(last_arrow_, work.correlation) == work.correlation) return;
    begin_event('s', place_of(launch->track));
    append(R"("cat":"ac2g","name":"ac2g","id":{},"ts":{}}})", work.correlation,
           microseconds(launch->start_ns));
    begin_event('f', place);
    append(R"("cat":"ac2g","name":"ac2g","id":{},"ts":{},"bp":"e"}})", work.correlation,
           microseconds(work.start_ns));
  }

  void write_name(const char* of, const std::string& place, std::string_view name) {
    begin_event('M', place);
    append(R"("name":"{}_name","args":{{"name":{}}}}})", of, in_json(secrets_.masked(name)));
  }

  void write_names() {
    std::map<std::string, std::string> processes = trace_.process_names;
    for (const std::uint32_t id : streams_) {
      const Track track = trace_.track(id);
      processes.emplace(track.process, fmt::format("GPU {}", track.process));
      write_name("thread", place_of(id), fmt::format("stream {}", track.thread));
    }
    for (const auto& [id, name] : trace_.thread_names) write_name("thread", place_of(id), name);
    for (const auto& [process, name] : processes) {
      write_name("process", fmt::format(R"("pid":{},"tid":0)", identifier(process)), name);
    }
  }

  const Trace& trace_;
  const Secrets& secrets_;
  const WritePiece& write_;
  const Launches launches_;
  std::vector<std::string> quoted_names_;
  std::map<std::uint32_t, Lanes> lanes_;  // by track
  std::set<std::uint32_t> streams_;
  std::uint32_t last_arrow_ = 0;
  std::string text_;
  bool first_ = true;
};

}  // namespace

void save_chrome_trace(Trace& trace, const std::string& path, const Secrets& secrets) {
  sort_events(trace);
  replace_file_in_pieces(
      path, [&](const WritePiece& write) { ChromeWriter(trace, secrets, write).write_all(); });
}

}  // namespace slowdiff
