// pyperf keeps a run per process. Metadata that is common to runs or benchmarks moves up a level.

#include <fmt/core.h>

#include "reports/import/importer.hpp"
#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

// The rest, such as the temperature and the loop count, describes one run.
constexpr Renaming pyperf_facts[] = {
    {"hostname", "host.name"},
    {"platform", "os.platform"},
    {"aslr", "os.aslr"},
    {"cpu_model_name", "cpu.model"},
    {"cpu_count", "cpu.count"},
    {"cpu_config", "cpu.config"},
    {"cpu_affinity", "cpu.affinity"},
    {"perf_version", "pyperf.version"},
    {"performance_version", "pyperformance.version"},
    {"python_version", "python.version"},
    {"python_implementation", "python.implementation"},
    {"python_compiler", "python.compiler"},
    {"python_executable", "python.executable"},
    {"python_cflags", "python.cflags"},
    {"python_config_args", "python.config_args"},
    {"python_gc", "python.gc"},
    {"python_hash_seed", "python.hash_seed"},
};

Field metadata_of(const Field& owner) {
  return owner["metadata"] ? owner["metadata"] : owner["common_metadata"];
}

std::optional<std::uint64_t> peak_memory_bytes(const Field& metadata) {
  for (const char* key : {"command_max_rss", "mem_max_rss"}) {
    if (metadata[key]) return metadata[key].count();
  }
  return std::nullopt;
}

// Takes a fact of the case, or else of the file.
std::string inherited(const std::string& key, const Case& measured, const Report& report) {
  for (const Environment* facts : {&measured.environment, &report.environment}) {
    if (const auto found = facts->find(key); found != facts->end()) return found->second;
  }
  return {};
}

// --track-memory and --tracemalloc store bytes where the times would be.
void move_out_of_times(Case& measured, const std::string& unit) {
  const bool is_memory = unit == "byte";
  for (ProcessRun& process : measured.processes) {
    process.counter_samples[is_memory ? "memory" : "value"] = std::exchange(process.samples, {});
  }
}

class PyperfImporter : public Importer {
 public:
  void add(const Field& benchmark) override {
    check_case_limit(report_.cases.size(), benchmark);
    Case& measured = report_.cases.emplace_back();
    import_facts(measured.environment, metadata_of(benchmark), pyperf_facts, "run.");
    add_facts(measured.environment, "run.name", benchmark["name"].value());
    const Field runs = benchmark["runs"];
    for (const Value& item : runs.items()) {
      const Field run = runs.item(item), metadata = run["metadata"];
      add_facts(measured.environment, "run.name", metadata["name"].value());
      add_facts(measured.environment, "run.unit", metadata["unit"].value());
      ProcessRun process{.samples = (run["values"] ? run["values"] : run["samples"]).amounts()};
      if (process.samples.empty()) continue;  // it only calibrated the loop count
      process.peak_memory_bytes = peak_memory_bytes(metadata);
      measured.processes.push_back(std::move(process));
    }
  }

  Report finish(const Field& top) override {
    report_.source = "pyperf";
    import_facts(report_.environment, metadata_of(top), pyperf_facts, "run.");
    for (Case& measured : report_.cases) {
      const std::string name = inherited("run.name", measured, report_);
      measured.id = measured.scenario = name.empty() ? "benchmark" : name;
      const std::string unit = inherited("run.unit", measured, report_);
      if (!unit.empty() && unit != "second") move_out_of_times(measured, unit);
    }
    complete_import(report_, "Run without --debug-single-value.");
    return std::move(report_);
  }

 private:
  Report report_;
};

bool sniff_pyperf(const Glimpse& file) {
  return file.list == "benchmarks" && file.has("runs");
}

}  // namespace

extern const ImportFormat pyperf_format{"pyperf", sniff_pyperf, make_importer<PyperfImporter>};

}  // namespace slowdiff
