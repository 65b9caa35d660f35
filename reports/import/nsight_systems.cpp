// Nsight Systems' SQLite export, as a trace.

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "reports/import/importer.hpp"
#include "reports/import/sqlite_file.hpp"
#include "reports/model/trace_names.hpp"
#include "reports/model/transfer_names.hpp"
#include "reports/trace/analysis.hpp"

namespace slowdiff {
namespace {

using Rows = SqliteFile::Rows;

constexpr std::int64_t latest_ns = 4'000'000'000'000'000'000, earliest_ns = -latest_ns / 40;
// ENUM_NSYS_EVENT_TYPE's push-pop and start-end ranges, and a thread's name.
constexpr std::int64_t push_pop_type = 59, start_end_type = 60, thread_name_type = 39;
constexpr std::int64_t driver_class = 1;

// A global id has 24 bits for the thread, 24 for the process, and above those the machine.
std::int64_t process_of(std::int64_t global_id) {
  return global_id >> 24;
}

// The columns that every table of events has.
struct EventColumns {
  explicit EventColumns(const Rows& rows)
      : start(rows.column("start")),
        end(rows.column("end")),
        correlation(rows.column("correlationId")),
        owner(std::max(rows.column("globalTid"), rows.column("globalPid"))),
        device(rows.column("deviceId")),
        stream(rows.column("streamId")) {}

  int start, end, correlation, owner, device, stream;
};

class ExportReader {
 public:
  ExportReader(const std::string& path, TextSource& bytes)
      : file_(path, bytes), name_(bytes.name()) {}

  Report read() {
    read_strings();
    read_machine();
    read_calls("CUPTI_ACTIVITY_KIND_RUNTIME", EventKind::runtime_call);
    read_calls("CUPTI_ACTIVITY_KIND_DRIVER", EventKind::driver_call);
    read_kernels();
    read_transfers("CUPTI_ACTIVITY_KIND_MEMCPY", EventKind::copy);
    read_transfers("CUPTI_ACTIVITY_KIND_MEMSET", EventKind::memset);
    read_graphs();
    read_ranges();
    separate_processes();
    Report report = trace_report(trace_);
    if (trace_.events.empty()) {
      throw InputError(name_ +
                       ": this export holds no CUDA or NVTX events; record with `nsys "
                       "profile --trace=cuda,nvtx`");
    }
    report.source = "Nsight Systems";
    return report;
  }

 private:
  void read_strings() {
    Rows rows = file_.rows_of("StringIds");
    if (!rows.exists() && !file_.rows_of("NVTX_EVENTS").exists()) {
      throw NoResults(name_ +
                      ": is an SQLite database, but no export of Nsight Systems; give the "
                      "file that `nsys export --type sqlite` writes");
    }
    const int id = rows.column("id"), value = rows.column("value");
    while (rows.next()) strings_[rows.integer(id).value_or(-1)] = rows.text(value);
  }

  std::string_view string_at(const Rows& rows, int column) const {
    const auto found = strings_.find(rows.integer(column).value_or(-1));
    return found == strings_.end() ? "" : std::string_view(found->second);
  }

  void read_machine() {
    for (Rows gpus = file_.rows_of("TARGET_INFO_GPU"); gpus.next();) {
      const auto field = [&](const char* name) {
        return amount(gpus, gpus.column(name)).value_or(0);
      };
      const std::string id =
          std::to_string(field(gpus.integer(gpus.column("cuDevice")) ? "cuDevice" : "id"));
      trace_.device_names[id] = gpus.text(gpus.column("name"));
      trace_.device_limits[id] = {field("computeMajor"),   field("computeMinor"),
                                  field("smCount"),        field("maxWarpsPerSm"),
                                  field("maxBlocksPerSm"), field("maxRegistersPerSm"),
                                  field("maxShmemPerSm")};
    }
    for (Rows facts = file_.rows_of("TARGET_INFO_SYSTEM_ENV"); facts.next();) {
      if (facts.text(facts.column("name")) != "NvDriverVersion") continue;
      trace_.environment["gpu.driver"] = facts.text(facts.column("value"));
    }
  }

  static std::optional<std::uint32_t> amount(const Rows& rows, int column) {
    const auto value = rows.integer(column);
    return value ? std::optional(static_cast<std::uint32_t>(*value)) : std::nullopt;
  }

  void add(const Rows& rows, const EventColumns& columns, TraceEvent event) {
    const auto start = rows.integer(columns.start), end = rows.integer(columns.end);
    if (!start || !end || *start < earliest_ns || *end < *start || *end > latest_ns) {
      ++trace_.invalid_count;
      return;
    }
    event.start_ns = *start;
    event.end_ns = *end;
    event.correlation = amount(rows, columns.correlation).value_or(0);
    const std::int64_t owner = rows.integer(columns.owner).value_or(0);
    if (is_device_work(event.kind)) {
      event.track = trace_.track_id(std::to_string(rows.integer(columns.device).value_or(0)),
                                    std::to_string(rows.integer(columns.stream).value_or(0)));
    } else if (event.track == 0) {
      event.track = thread_track(owner);
    }
    const auto process = processes_.try_emplace(process_of(owner), processes_.size()).first;
    process_by_event_.push_back(process->second);
    trace_.events.push_back(event);
  }

  std::uint32_t thread_track(std::int64_t global_id, const char* suffix = "") {
    return trace_.track_id(fmt::format("process {}", process_of(global_id) & 0xffffff),
                           fmt::format("{}{}", global_id & 0xffffff, suffix));
  }

  void read_calls(const char* table, EventKind kind) {
    Rows rows = file_.rows_of(table);
    const EventColumns columns(rows);
    const int name = rows.column("nameId"), event_class = rows.column("eventClass"),
              returned = rows.column("returnValue");
    while (rows.next()) {
      // "cudaLaunchKernel_v7000"
      std::string_view call = string_at(rows, name);
      call = call.substr(0, call.find('_', 2));
      const bool has_failed = rows.integer(returned).value_or(0) != 0;
      add(rows, columns,
          TraceEvent{
              .name = trace_.names.id(has_failed ? failed_call_name(call) : call),
              .kind = rows.integer(event_class) == driver_class ? EventKind::driver_call : kind});
    }
  }

  void read_kernels() {
    Rows rows = file_.rows_of("CUPTI_ACTIVITY_KIND_KERNEL");
    const EventColumns columns(rows);
    const auto three = [&](const std::string& stem) {
      return std::array{rows.column(stem + "X"), rows.column(stem + "Y"), rows.column(stem + "Z")};
    };
    const auto extent = [&](std::array<int, 3> at) -> std::optional<Extent> {
      const auto x = amount(rows, at[0]), y = amount(rows, at[1]), z = amount(rows, at[2]);
      return x && y && z ? std::optional(Extent{*x, *y, *z}) : std::nullopt;
    };
    const std::array grid = three("grid"), block = three("block");
    const int demangled = rows.column("demangledName"), brief = rows.column("shortName"),
              registers = rows.column("registersPerThread"),
              fixed = rows.column("staticSharedMemory"),
              dynamic = rows.column("dynamicSharedMemory"),
              local = rows.column("localMemoryPerThread"),
              local_total = rows.column("localMemoryTotal");
    while (rows.next()) {
      KernelLaunch launch{extent(grid), extent(block), amount(rows, registers), amount(rows, fixed),
                          amount(rows, local)};
      if (const auto total = rows.integer(local_total); total > 0)
        launch.local_total_bytes = *total;
      if (launch.shared_bytes) *launch.shared_bytes += amount(rows, dynamic).value_or(0);
      std::string_view name = string_at(rows, demangled);
      if (name.empty()) name = string_at(rows, brief);
      add(rows, columns,
          TraceEvent{.name = trace_.names.id(name),
                     .detail = trace_.kernel_detail_id({launch}),
                     .kind = EventKind::kernel});
    }
  }

  void read_transfers(const char* table, EventKind kind) {
    Rows rows = file_.rows_of(table);
    const EventColumns columns(rows);
    const int bytes = rows.column("bytes"), direction = rows.column("copyKind"),
              from = rows.column("srcKind"), memory = rows.column("memKind"),
              to = rows.column("dstKind");
    // Its kinds of memory are CUPTI's, less the first.
    const auto memory_at = [&](int column) {
      return amount(rows, column).value_or(UINT32_MAX) + 1;
    };
    while (rows.next()) {
      const std::string name =
          kind == EventKind::copy
              ? copy_name(amount(rows, direction).value_or(0), memory_at(from), memory_at(to))
              : memset_name(memory_at(memory));
      TraceEvent event{.name = trace_.names.id(name), .kind = kind};
      event.bytes = std::max<std::int64_t>(0, rows.integer(bytes).value_or(0));
      add(rows, columns, event);
    }
  }

  // By default a replay is recorded as a whole, with no row for any kernel of it.
  void read_graphs() {
    Rows rows = file_.rows_of("CUPTI_ACTIVITY_KIND_GRAPH_TRACE");
    if (!rows.exists()) return;
    const auto launch_of = [&](std::size_t i) {
      return std::uint64_t{process_by_event_[i]} << 32 | trace_.events[i].correlation;
    };
    std::unordered_set<std::uint64_t> with_kernels;
    for (std::size_t i = 0; i < trace_.events.size(); ++i) {
      const TraceEvent& event = trace_.events[i];
      if (event.kind == EventKind::kernel && event.correlation != 0)
        with_kernels.insert(launch_of(i));
    }
    const EventColumns columns(rows);
    while (rows.next()) {
      const std::size_t next = trace_.events.size();
      add(rows, columns,
          TraceEvent{.name = trace_.names.id("CUDA graph"), .kind = EventKind::kernel});
      if (trace_.events.size() == next || !with_kernels.contains(launch_of(next))) continue;
      trace_.events.pop_back();
      process_by_event_.pop_back();
    }
  }

  void read_ranges() {
    Rows rows = file_.rows_of("NVTX_EVENTS");
    const EventColumns columns(rows);
    const int text = rows.column("text"), text_id = rows.column("textId"),
              type = rows.column("eventType"), ending_thread = rows.column("endGlobalTid");
    while (rows.next()) {
      const std::int64_t what = rows.integer(type).value_or(push_pop_type);
      const std::int64_t thread = rows.integer(columns.owner).value_or(0);
      const std::string_view name =
          rows.text(text).empty() ? string_at(rows, text_id) : rows.text(text);
      if (what == thread_name_type) trace_.thread_names[thread_track(thread)] = name;
      if ((what != push_pop_type && what != start_end_type) || !rows.integer(columns.end)) continue;
      TraceEvent range;
      trace_.name_range(name, range);
      if (rows.integer(ending_thread).value_or(thread) != thread) {
        range.track = thread_track(thread, " async");
      }
      add(rows, columns, range);
    }
  }

  // Each process numbers its own calls.
  void separate_processes() {
    struct Numbers {
      std::uint32_t least = UINT32_MAX, most = 0, first = 0;
    };
    std::vector<Numbers> numbers(processes_.size());
    for (std::size_t i = 0; i < trace_.events.size(); ++i) {
      const std::uint32_t correlation = trace_.events[i].correlation;
      if (correlation == 0) continue;
      Numbers& own = numbers[process_by_event_[i]];
      own = {std::min(own.least, correlation), std::max(own.most, correlation)};
    }
    std::uint32_t next = 1;
    for (Numbers& own : numbers) {
      own.first = next;
      if (own.most > 0) next += own.most - own.least + 1;
    }
    for (std::size_t i = 0; i < trace_.events.size(); ++i) {
      const Numbers& own = numbers[process_by_event_[i]];
      std::uint32_t& correlation = trace_.events[i].correlation;
      if (correlation != 0) correlation += own.first - own.least;
    }
  }

  const SqliteFile file_;
  const std::string name_;
  Trace trace_;
  std::unordered_map<std::int64_t, std::string> strings_;
  std::unordered_map<std::int64_t, std::uint32_t> processes_;  // their indices
  std::vector<std::uint32_t> process_by_event_;
};

bool sniff_nsight_systems(const Glimpse& file) {
  return file.start.starts_with(sqlite_signature);
}

Report read_nsight_systems(const std::string& path, TextSource& bytes) {
  return ExportReader(path, bytes).read();
}

}  // namespace

extern const ImportFormat nsight_systems_format{"Nsight Systems", sniff_nsight_systems, nullptr,
                                                read_nsight_systems, true};

}  // namespace slowdiff
