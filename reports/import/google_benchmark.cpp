// Google Benchmark writes a row per repetition and a row per statistic over them.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "reports/import/importer.hpp"

namespace slowdiff {
namespace {

constexpr Renaming context_names[] = {
    {"date", "run.date"},
    {"executable", "run.executable"},
    {"load_avg", "run.load_average"},
    {"mhz_per_cpu", "run.cpu_mhz"},  // the clock at that moment
    {"json_schema_version", "run.json_schema_version"},
    {"host_name", "host.name"},
    {"num_cpus", "cpu.count"},
    {"cpu_scaling_enabled", "cpu.frequency_scaling"},
    {"caches", "cpu.caches"},
    {"aslr_enabled", "os.aslr"},
    {"library_version", "benchmark.version"},
    {"library_build_type", "benchmark.build_type"},
};

// Every other number in a row is a counter.
constexpr std::string_view row_fields[] = {
    "name",           "run_name",       "run_type",     "iterations",
    "real_time",      "cpu_time",       "time_unit",    "repetitions",
    "threads",        "label",          "family_index", "per_family_instance_index",
    "aggregate_name", "aggregate_unit", "skip_message", "repetition_index",
    "error_message",  "error_occurred", "skipped"};

// Which registration a row comes from: its family, and its arguments' place in that.
using Origin = std::pair<std::uint64_t, std::uint64_t>;

struct Row {
  std::string name;
  Origin origin;
  std::string statistic;  // empty for one repetition
  std::optional<double> real_seconds, cpu_seconds;
  std::optional<std::uint64_t> iterations, repetitions;
  std::vector<std::pair<std::string, double>> counters;
};

double units_per_second(const Field& unit) {
  const std::string_view name = unit ? std::string_view(unit.text()) : "ns";
  if (name == "ns") return 1e9;
  if (name == "us" || name == "µs" || name == "μs") return 1e6;
  if (name == "ms") return 1e3;
  if (name != "s") unit.must_be("ns, us, ms or s");
  return 1;
}

Row read_row(const Field& field) {
  Row row{.name = field["name"].text()};
  const double scale = units_per_second(field["time_unit"]);
  const auto seconds = [&](std::string_view key) -> std::optional<double> {
    const std::optional<double> time = field[key].optional_number();
    return time && *time >= 0 ? std::optional(*time / scale) : std::nullopt;
  };
  const auto count = [&](std::string_view key) -> std::optional<std::uint64_t> {
    // The first one, since a user's counter may bear the same name.
    const Value* value = field.value().find(key);
    const double number = value ? number_in(*value).value_or(0) : 0;
    return number >= 1 && number < 1e18 ? std::optional<std::uint64_t>(number) : std::nullopt;
  };
  row.origin = {count("family_index").value_or(0), count("per_family_instance_index").value_or(0)};
  row.real_seconds = seconds("real_time");
  row.cpu_seconds = seconds("cpu_time");
  row.iterations = count("iterations");
  row.repetitions = count("repetitions");
  for (const auto& [key, value] : field.members()) {
    if (std::ranges::find(row_fields, std::string_view(key)) != std::end(row_fields)) continue;
    const std::optional<double> number = number_in(value);
    if (number && std::isfinite(*number)) row.counters.emplace_back(key, *number);
  }
  return row;
}

// "BM_Sort/8_mean" is "BM_Sort/8" and "mean".
std::pair<std::string, std::string> split_suffix(const std::string& name) {
  const std::size_t bar = name.rfind('_');
  if (bar == std::string::npos) return {name, ""};
  return {name.substr(0, bar), name.substr(bar + 1)};
}

std::optional<double>* place_of(SampleSummary& summary, std::string_view statistic) {
  if (statistic == "median") return &summary.median;
  if (statistic == "mean") return &summary.mean;
  if (statistic == "stddev") return &summary.stddev;
  if (statistic == "min") return &summary.min;
  if (statistic == "max") return &summary.max;
  return nullptr;
}

bool ends_in_statistic(std::string_view name) {
  for (const std::string_view suffix : {"_mean", "_median", "_stddev", "_cv", "_min", "_max"}) {
    if (name.ends_with(suffix)) return true;
  }
  return false;
}

// In "BM_Sort/random/1024/threads:2" the numbers are parameters and the rest is the scenario.
void split_arguments(Case& measured) {
  const std::string_view id = measured.id;
  std::size_t end = id.find('/');
  measured.scenario = id.substr(0, end);
  while (end != std::string_view::npos) {
    const std::size_t start = end + 1;
    end = id.find('/', start);
    const std::string part(id.substr(start, end - start));
    const std::size_t colon = part.rfind(':');
    const bool is_named = colon != std::string::npos;
    const std::string value = is_named ? part.substr(colon + 1) : part;
    const std::string key =
        is_named ? part.substr(0, colon) : fmt::format("arg{}", measured.params.size());
    if (!number_in(value) || !measured.params.emplace(key, imported_param(value)).second) {
      measured.scenario += '/' + part;
    }
  }
}

std::string describe_caches(const Field& caches) {
  std::string text;
  for (const Value& item : caches.value().items()) {
    const Field cache = caches.item(item);
    text += fmt::format("{}L{} {} {}", text.empty() ? "" : ", ", text_of(cache["level"].value()),
                        text_of(cache["type"].value()), text_of(cache["size"].value()));
  }
  return text;
}

class GoogleBenchmarkImporter : public Importer {
 public:
  void add(const Field& field) override {
    if (field["big_o"] || field["cpu_coefficient"] || field["rms"]) {
      if (!field["real_time"]) return;  // a complexity fit, not a case
    }
    check_case_limit(report_.cases.size() + unlabelled_.size() / 6, field);
    Row row = read_row(field);
    const Field run_type = field["run_type"], statistic = field["aggregate_name"];
    if (statistic || run_type.value().text() == "aggregate") {
      const auto [stem, suffix] = split_suffix(row.name);
      row.statistic = statistic ? statistic.text() : suffix;
      row.name = field["run_name"] ? field["run_name"].text() : stem;
    }
    if (const Field error = field["error_occurred"]; error && error.boolean()) {
      stop(row, Status::failed, field["error_message"], "the benchmark reported an error");
    } else if (const Field skipped = field["skipped"]; skipped.value().boolean()) {
      stop(row, Status::skipped, field["skip_message"], "the benchmark skipped itself");
    } else if (!run_type && !statistic && ends_in_statistic(row.name)) {
      unlabelled_.push_back(std::move(row));
    } else {
      add_row(row);
    }
  }

  Report finish(const Field& top) override {
    add_unlabelled_rows();
    order_namesakes();
    for (Case& measured : report_.cases) finish_case(measured);
    report_.source = "Google Benchmark";
    const Field context = top["context"];
    import_facts(report_.environment, context, context_names, "context.");
    if (!context["caches"].value().items().empty()) {
      report_.environment["cpu.caches"] = describe_caches(context["caches"]);
    }
    complete_import(report_, "Run with --benchmark_repetitions=10 and keep every row.");
    return std::move(report_);
  }

 private:
  Case& case_of(const Row& row) {
    // Repetitions usually follow each other.
    if (last_origin_ == row.origin && report_.cases.back().id == row.name)
      return report_.cases.back();
    const auto [place, is_new] = places_[row.name].try_emplace(row.origin, report_.cases.size());
    if (is_new) {
      report_.cases.push_back({.id = row.name});
      last_origin_ = row.origin;
    }
    return report_.cases[place->second];
  }

  // Namesakes are numbered in their order, which --benchmark_enable_random_interleaving shuffles.
  void order_namesakes() {
    for (const auto& [name, by_origin] : places_) {
      if (by_origin.size() == 1) continue;
      std::vector<Case> namesakes;
      std::vector<std::size_t> places;
      for (const auto& [origin, place] : by_origin) {
        namesakes.push_back(std::move(report_.cases[place]));
        places.push_back(place);
      }
      std::ranges::sort(places);
      for (std::size_t i = 0; i < places.size(); ++i) {
        report_.cases[places[i]] = std::move(namesakes[i]);
      }
    }
  }

  void stop(const Row& row, Status status, const Field& message, const char* otherwise) {
    Case& measured = case_of(row);
    if (measured.status == Status::failed) return;
    measured.status = status;
    measured.reason = message.value().text().empty() ? otherwise : message.text();
  }

  void add_row(const Row& row) {
    if (row.statistic == "BigO" || row.statistic == "RMS") return;
    Case& measured = case_of(row);
    row.statistic.empty() ? add_repetition(row, measured) : add_statistic(row, measured);
  }

  static void add_repetition(const Row& row, Case& measured) {
    if (!row.real_seconds) {
      if (measured.notes.empty()) {
        measured.notes.emplace_back("Rows whose real_time is no time of 0 or more were left out.");
      }
      return;
    }
    ProcessRun& process =
        measured.processes.empty() ? measured.processes.emplace_back() : measured.processes[0];
    process.calls_per_sample = row.iterations;
    process.samples.push_back(*row.real_seconds);
    if (row.cpu_seconds) process.cpu_samples.push_back(*row.cpu_seconds);
    for (const auto& [name, value] : row.counters) process.counter_samples[name].push_back(value);
  }

  static void add_statistic(const Row& row, Case& measured) {
    if (SampleSummary unused; !measured.processes.empty() || !place_of(unused, row.statistic))
      return;
    const auto keep = [&](const std::string& metric, std::optional<double> value) {
      SampleSummary& summary = measured.summaries[metric];
      *place_of(summary, row.statistic) = value;
      summary.count = row.repetitions;
    };
    for (const auto& [name, value] : row.counters) keep(name, value);
    keep("wall", row.real_seconds);
    keep("cpu", row.cpu_seconds);
  }

  // Old versions mark a statistic only by a suffix, which a benchmark's own name may have too.
  void add_unlabelled_rows() {
    std::unordered_set<std::string> names;
    for (const Row& row : unlabelled_) names.insert(row.name);
    for (Row& row : unlabelled_) {
      const auto [stem, suffix] = split_suffix(row.name);
      const bool has_centres = names.contains(stem + "_mean") && names.contains(stem + "_median");
      const bool is_centre = suffix == "mean" || suffix == "median";
      if (names.contains(stem + "_stddev") || has_centres ||
          (is_centre && places_.contains(stem))) {
        row.name = stem;
        row.statistic = suffix;
      }
      add_row(row);
    }
  }

  static void finish_case(Case& measured) {
    split_arguments(measured);
    measured.own_clock = measured.id.find("/manual_time") != std::string::npos;
    if (measured.status != Status::ok) measured.processes.clear();
    if (measured.status != Status::ok || !measured.processes.empty()) measured.summaries.clear();
    const bool had_statistics = !measured.summaries.empty();
    std::erase_if(measured.summaries,
                  [](const auto& entry) { return !entry.second.median && !entry.second.mean; });
    for (const auto& [name, summary] : measured.summaries) {
      if (name == "wall" || name == "cpu") continue;
      measured.counters[name] = summary.median ? *summary.median : *summary.mean;
    }
    if (had_statistics && !measured.summaries.contains("wall")) {
      measured.reason =
          "no time: the file has rows such as stddev, but no mean, median or repetition";
    }
  }

  Report report_;
  std::unordered_map<std::string, std::map<Origin, std::size_t>> places_;
  std::optional<Origin> last_origin_;
  std::vector<Row> unlabelled_;
};

bool sniff_google_benchmark(const Glimpse& file) {
  return file.list == "benchmarks" && (file.has("real_time") || file.has("cpu_time") ||
                                       file.has("run_type") || file.has("error_occurred"));
}

}  // namespace

extern const ImportFormat google_benchmark_format{"Google Benchmark", sniff_google_benchmark,
                                                  make_importer<GoogleBenchmarkImporter>};

}  // namespace slowdiff
