// pytest-benchmark keeps statistics per test, already per iteration, and on request raw times.

#include <cmath>

#include "reports/import/importer.hpp"

namespace slowdiff {
namespace {

constexpr Renaming pytest_facts[] = {
    {"node", "host.name"},
    {"machine", "cpu.architecture"},
    {"system", "os.name"},
    {"release", "os.kernel"},
    {"python_version", "python.version"},
    {"python_implementation", "python.implementation"},
    {"python_implementation_version", "python.implementation_version"},
    {"python_compiler", "python.compiler"},
    {"python_build", "python.build"},
};

constexpr Renaming cpu_names[] = {
    {"brand", "cpu.model"}, {"brand_raw", "cpu.model"}, {"count", "cpu.count"}};

// Parameters that are objects are stored as their repr, which tells no two runs' cases apart.
void read_params(const Field& params, Case& measured) {
  Params plain;
  for (const auto& [key, value] : params.value().members()) {
    if (value.is(Value::Kind::object) || value.text().starts_with("UNSERIALIZABLE")) return;
    plain[key] = imported_param(text_of(value));
  }
  if (plain.empty()) return;
  measured.params = std::move(plain);
  measured.scenario = measured.id.substr(0, measured.id.find('['));
}

void read_statistics(const Field& stats, Case& measured) {
  const Field rounds = stats["rounds"], data = stats["data"];
  if (rounds && rounds.count() > 0 && data.items().size() == rounds.count()) {
    ProcessRun& process = measured.processes.emplace_back();
    process.samples = data.amounts();
    if (stats["iterations"]) process.calls_per_sample = stats["iterations"].count();
  } else {
    SampleSummary& summary = measured.summaries["wall"] = imported_summary(stats);
    if (rounds) summary.count = rounds.count();
  }
  if (const auto ops = stats["ops"].optional_number()) measured.counters["ops"] = *ops;
}

class PytestBenchmarkImporter : public Importer {
 public:
  void add(const Field& benchmark) override {
    check_case_limit(report_.cases.size(), benchmark);
    Case& measured = report_.cases.emplace_back();
    measured.id = (benchmark["fullname"] ? benchmark["fullname"] : benchmark["name"]).text();
    measured.scenario = measured.id;
    read_params(benchmark["params"], measured);
    read_statistics(benchmark["stats"], measured);
    for (const auto& [key, value] : benchmark["extra_info"].value().members()) {
      const std::optional<double> number = number_in(value);
      if (number && std::isfinite(*number)) measured.counters[key] = *number;
    }
  }

  Report finish(const Field& top) override {
    report_.source = "pytest-benchmark";
    Environment& environment = report_.environment;
    const Field machine = top["machine_info"];
    import_facts(environment, machine, pytest_facts, "machine.");
    // py-cpuinfo's many fields include the clock at that moment.
    std::erase_if(environment,
                  [](const auto& fact) { return fact.first.starts_with("machine.cpu."); });
    for (const auto& [key, value] : machine["cpu"].value().members()) {
      const std::string_view ours = renamed(key, cpu_names);
      if (!ours.empty()) add_facts(environment, std::string(ours), value);
    }
    add_facts(environment, "run.commit", top["commit_info"].value());
    add_facts(environment, "run.date", top["datetime"].value());
    add_facts(environment, "pytest-benchmark.version", top["version"].value());
    complete_import(report_, "Run with --benchmark-json or --benchmark-save-data to keep samples.");
    return std::move(report_);
  }

 private:
  Report report_;
};

bool sniff_pytest_benchmark(const Glimpse& file) {
  return file.list == "benchmarks" && file.has("stats");
}

}  // namespace

extern const ImportFormat pytest_benchmark_format{"pytest-benchmark", sniff_pytest_benchmark,
                                                  make_importer<PytestBenchmarkImporter>};

}  // namespace slowdiff
