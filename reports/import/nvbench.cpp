// nvbench keeps summaries per state. Before its format 1.0 the states, axes, summaries and their
// data were objects keyed by display text; since then they are lists whose items have a name.

#include "reports/import/nvbench.hpp"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "reports/import/importer.hpp"
#include "reports/import/nvbench_samples.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr Renaming old_summary_tags[] = {
    {"Number of Samples (Cold)", "nv/cold/sample_size"},
    {"Average GPU Time (Cold)", "nv/cold/time/gpu/mean"},
    {"GPU Relative Standard Deviation (Cold)", "nv/cold/time/gpu/stdev/relative"},
    {"Average CPU Time (Cold)", "nv/cold/time/cpu/mean"},
    {"CPU Relative Standard Deviation (Cold)", "nv/cold/time/cpu/stdev/relative"},
    {"Element Throughput", "nv/cold/bw/item_rate"},
    {"Average Global Memory Throughput", "nv/cold/bw/global/bytes_per_second"},
    {"Number of Samples (Batch)", "nv/batch/sample_size"},
    {"Average GPU Time (Batch)", "nv/batch/time/gpu/mean"},
};

constexpr Renaming counter_names[] = {
    {"nv/cold/bw/item_rate", "items_per_second"},
    {"nv/cold/bw/global/bytes_per_second", "bytes_per_second"},
    {"nv/cpu_only/bw/item_rate", "items_per_second"},
    {"nv/cpu_only/bw/global/bytes_per_second", "bytes_per_second"},
    {"nv/batch/time/gpu/mean", "batch_seconds"},
};

constexpr Renaming device_names[] = {
    {"id", "index"},
    {"name", "name"},
    {"sm_version", "sm_version"},
    {"ptx_version", "ptx_version"},
    {"number_of_sms", "multiprocessors"},
    {"sm_default_clock_rate", "clock_hz"},
    {"global_memory_size", "memory_bytes"},
    {"global_memory_bus_bandwidth", "memory_bytes_per_second"},
    {"l2_cache_size", "l2_bytes"},
    {"ecc_state", "ecc"},
};

std::vector<std::pair<std::string, Field>> entries(const Field& collection,
                                                   std::string_view name_key = "name") {
  std::vector<std::pair<std::string, Field>> named;
  if (collection.value().is(Value::Kind::object)) {
    for (const auto& member : collection.members()) {
      named.emplace_back(member.key, collection.member(member));
    }
    return named;
  }
  for (const Value& item : collection.items()) {
    const Field entry = collection.item(item);
    named.emplace_back(text_of(entry[name_key].value()), entry);
  }
  return named;
}

// Each summary's value, by its tag.
Figures summary_figures(const Field& summaries) {
  Figures figures;
  for (const auto& [name, summary] : entries(summaries, "tag")) {
    const std::string_view tag = renamed(name, old_summary_tags);
    for (const auto& [key, datum] : entries(summary["data"] ? summary["data"] : summary)) {
      const Value* value = key == "value" ? datum.value().find("value") : nullptr;
      const std::optional<double> number = value ? number_in(*value) : std::nullopt;
      if (number && std::isfinite(*number))
        figures[tag.empty() ? name : std::string(tag)] = *number;
    }
  }
  return figures;
}

// `measurement` is "cold", "batch" or "cpu_only", and `clock` "gpu" or "cpu".
std::optional<SampleSummary> time_summary(const Figures& figures, std::string_view measurement,
                                          std::string_view clock) {
  const auto figure = [&](const std::string& tag) -> std::optional<double> {
    const auto found = figures.find(fmt::format("nv/{}/{}", measurement, tag));
    return found != figures.end() && found->second >= 0 ? std::optional(found->second)
                                                        : std::nullopt;
  };
  const auto time = [&](const char* name) {
    return figure(fmt::format("time/{}/{}", clock, name));
  };
  SampleSummary summary{.median = time("median"),
                        .mean = time("mean"),
                        .stddev = time("stdev/absolute"),
                        .min = time("min"),
                        .max = time("max"),
                        .lower_quartile = time("q1"),
                        .upper_quartile = time("q3")};
  if (!summary.median && !summary.mean) return std::nullopt;
  if (const auto relative = time("stdev/relative"); relative && summary.mean && !summary.stddev) {
    summary.stddev = *relative * *summary.mean;
  }
  if (const auto count = figure("sample_size"); count && *count < 1e18) summary.count = *count;
  return summary;
}

void read_summaries(const Field& summaries, Case& measured) {
  const Figures figures = summary_figures(summaries);
  // A batch time may follow when there were no trials, but it is no cold time.
  const auto trials = figures.find("nv/cold/sample_size");
  if (figures.empty() || (trials != figures.end() && trials->second == 0)) {
    measured.status = Status::failed;
    measured.was_untimed = true;
    measured.reason =
        figures.empty() ? "nvbench wrote no time for it; have the benchmark call state.exec() or "
                          "state.skip(), and run it without --profile"
                        : "nvbench wrote no time for it, as the GPU was throttled in every trial; "
                          "let it cool, or lower the benchmark's throttle threshold";
    return;
  }
  if (const auto cold = time_summary(figures, "cold", "gpu")) {
    measured.summaries = {{"wall", *cold}, {"gpu", *cold}};
    if (const auto host = time_summary(figures, "cold", "cpu")) measured.summaries["cpu"] = *host;
  } else if (const auto batch = time_summary(figures, "batch", "gpu")) {
    measured.summaries = {{"wall", *batch}, {"gpu", *batch}};
    measured.notes.emplace_back("This is the batch time: the file has no cold one.");
  } else if (const auto host = time_summary(figures, "cpu_only", "cpu")) {
    measured.summaries = {{"wall", *host}, {"cpu", *host}};
  }
  for (const auto& [tag, value] : figures) {
    const std::string_view ours = renamed(tag, counter_names);
    if (!ours.empty()) measured.counters[std::string(ours)] = value;
    if (!tag.starts_with("nv/")) measured.counters[tag] = value;
  }
}

// --jsonbin adds a summary that names a file of the cold or CPU-only times.
std::optional<SampleFile> sample_file_of(const Field& summaries, const Case& measured) {
  const auto wall = measured.summaries.find("wall");
  if (wall == measured.summaries.end() || !wall->second.mean) return std::nullopt;
  for (const auto& [tag, summary] : entries(summaries, "tag")) {
    if (!tag.starts_with("nv/json/bin:") || !tag.ends_with("sample_times")) continue;
    SampleFile file{.mean_seconds = *wall->second.mean};
    for (const auto& [key, datum] : entries(summary["data"] ? summary["data"] : summary)) {
      const Value* value = datum.value().find("value");
      if (value && key == "filename") file.recorded_path = value->text();
      if (value && key == "size") file.count = number_in(*value).value_or(0);
    }
    return file;
  }
  return std::nullopt;
}

// nvbench records an exception as a skip. Sweeps often reach past the GPU's memory on purpose, so
// that is a failure only in a diff whose base ran the state.
bool is_failure(std::string_view reason) {
  return reason.starts_with("Unexpected error") && !contains(reason, "cudaErrorMemoryAllocation");
}

class NvbenchImporter : public Importer {
 public:
  void add(const Field& benchmark) override {
    const std::string& scenario = benchmark["name"].text();
    if (scenario.size() > longest_name) benchmark["name"].must_be("at most 10,000 characters");
    for (const auto& [name, state] : entries(benchmark["states"])) {
      check_case_limit(report_.cases.size(), state);
      Case& measured = report_.cases.emplace_back();
      measured.scenario = scenario;
      measured.id = name.empty() ? scenario : fmt::format("{} | {}", scenario, name);
      read_state(name, state, measured);
    }
  }

  Report finish(const Field& top) override {
    report_.source = "nvbench";
    for (const auto& [index, device] : entries(top["devices"], "id")) {
      // The file lists every GPU of the machine, whether or not it ran anything.
      if (!used_devices_.empty() && !used_devices_.contains(index)) continue;
      for (const auto& [theirs, ours] : device_names) {
        add_facts(report_.environment, fmt::format("gpu.{}.{}", index, ours),
                  device[theirs].value());
      }
    }
    const Field version = top["meta"]["version"]["nvbench"];
    add_facts(report_.environment, "nvbench.version", version["string"].value());
    add_facts(report_.environment, "nvbench.commit", version["git_sha"].value());
    add_facts(report_.environment, "run.command", top["meta"]["argv"].value());
    complete_import(report_, "Times are nvbench's cold GPU times.");
    if (states_without_samples_ > 0) {
      report_.notes.push_back(fmt::format(
          "The samples of {} of {} states are missing, damaged or from another run, so their "
          "summaries are used. Keep the folder {}-bin beside the file.",
          states_without_samples_, report_.cases.size(), file_name(top.file())));
    }
    return std::move(report_);
  }

 private:
  // The name is copied into each of the benchmark's states.
  static constexpr std::size_t longest_name = 10'000;

  void read_state(const std::string& name, const Field& state, Case& measured) {
    for (const auto& [axis, value] : entries(state["axis_values"])) {
      measured.params[axis] = imported_param(text_of(value["value"].value()));
    }
    if (const Field device = state["device"]; runs_on_device(name, state)) {
      measured.params["Device"] = {text_of(device.value())};
      used_devices_.insert(text_of(device.value()));
    }
    if (const Field skipped = state["is_skipped"]; skipped && skipped.boolean()) {
      measured.reason = state["skip_reason"] ? state["skip_reason"].text() : "nvbench skipped it";
      measured.status = is_failure(measured.reason) ? Status::failed : Status::skipped;
    } else {
      read_summaries(state["summaries"], measured);
      read_samples(state["summaries"], measured);
    }
  }

  void read_samples(const Field& summaries, Case& measured) {
    const std::optional<SampleFile> file = sample_file_of(summaries, measured);
    if (!file) return;
    const std::vector<double> samples = read_nvbench_samples(summaries.file(), *file);
    if (samples.empty()) {
      ++states_without_samples_;
      return;
    }
    ProcessRun& process = measured.processes.emplace_back(ProcessRun{.samples = samples});
    (measured.summaries.contains("gpu") ? process.gpu_samples : process.cpu_samples) = samples;
  }

  Report report_;
  std::set<std::string> used_devices_;
  std::size_t states_without_samples_ = 0;
};

bool sniff_nvbench(const Glimpse& file) {
  return file.list == "benchmarks" && file.has("states");
}

}  // namespace

bool runs_on_device(std::string_view name, const Field& state) {
  const Field device = state["device"];
  return device && (std::string(name) + " ").starts_with("Device=" + text_of(device.value()) + " ");
}

extern const ImportFormat nvbench_format{"nvbench", sniff_nvbench, make_importer<NvbenchImporter>};

}  // namespace slowdiff
