// github-action-benchmark's custom JSON is a list of names, each with a value and a unit of free
// text. Which way is better is a setting of the action, and is not in the file.

#include "reports/import/importer.hpp"
#include "reports/model/reported_units.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

void read_value(const Field& value, std::string_view unit, Case& measured) {
  ProcessRun& process = measured.processes.emplace_back();
  if (const auto seconds = seconds_per_operation(unit)) {
    process.samples = {scaled_amount(value, *seconds)};
  } else if (const auto operations = operations_per_second(unit)) {
    add_throughput(scaled_amount(value, *operations), process, measured);
  } else if (const auto bytes = bytes_per_second(unit)) {
    process.counter_samples["bytes_per_second"] = {scaled_amount(value, *bytes)};
  } else {
    process.counter_samples[unit.empty() ? "value" : std::string(unit)] = {value.number()};
  }
}

class ActionBenchmarkImporter : public Importer {
 public:
  void add(const Field& entry) override {
    check_case_limit(report_.cases.size(), entry);
    Case& measured = report_.cases.emplace_back();
    measured.id = measured.scenario = entry["name"].text();
    if (!entry["value"].required().optional_number()) return;
    read_value(entry["value"], trim(entry["unit"].text()), measured);
  }

  Report finish(const Field& top) override {
    for (const Value& unrecognised : top.items()) add(top.item(unrecognised));
    report_.source = "github-action-benchmark";
    complete_import(report_, "Give a folder with a file for each of several runs.");
    return std::move(report_);
  }

 private:
  Report report_;
};

bool sniff_action_benchmark(const Glimpse& file) {
  return file.list.empty() && file.has("unit") && (file.has("name") || file.has("value"));
}

}  // namespace

extern const ImportFormat action_benchmark_format{"github-action-benchmark", sniff_action_benchmark,
                                                  make_importer<ActionBenchmarkImporter>};

}  // namespace slowdiff
