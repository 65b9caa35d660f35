// Bencher's metric format is an object of benchmarks, each an object of measures. It has no units:
// the built-in measures have fixed ones. Its bounds can mean anything, so they are not read.

#include <algorithm>

#include "reports/import/importer.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

// A measure is given by its slug, "build-time", or by its name, "Build Time".
std::string slug_of(const std::string& measure) {
  const std::string slug = join(words_of(measure), "-");
  const bool is_built_in =
      slug == "latency" || slug == "throughput" || slug == "build-time" || slug == "file-size";
  return is_built_in && slug.size() == measure.size() ? slug : measure;
}

void read_measures(const Field& measures, Case& measured) {
  ProcessRun& process = measured.processes.emplace_back();
  std::optional<double> throughput, build_seconds;
  for (const Value::Member& measure : measures.members()) {
    const Field value = measures.member(measure)["value"];
    if (!value.required().optional_number()) continue;
    const std::string name = slug_of(measure.key);
    process.counter_samples[name] = {value.number()};
    if (name == "latency") process.samples = {value.amount() * seconds_per_nanosecond};
    if (name == "throughput") throughput = value.amount();
    if (name == "build-time") build_seconds = value.amount();
  }
  if (!process.samples.empty()) return;
  if (throughput) {
    add_throughput(*throughput, process, measured);
  } else if (build_seconds) {
    process.samples = {*build_seconds};
  }
}

class BencherImporter : public Importer {
 public:
  void add(const Field&) override {}  // it has no list

  Report finish(const Field& top) override {
    Report report{.source = "Bencher"};
    for (const Value::Member& benchmark : top.members()) {
      check_case_limit(report.cases.size(), top.member(benchmark));
      report.cases.push_back({.id = benchmark.key, .scenario = benchmark.key});
      read_measures(top.member(benchmark), report.cases.back());
    }
    complete_import(report, "Give a folder with a file for each of several runs.");
    return report;
  }
};

bool sniff_bencher(const Glimpse& file) {
  const auto is_measure = [](const Value::Member& measure) {
    const Value* value = measure.value.find("value");
    return value && number_in(*value);
  };
  const auto is_object = [](const Value::Member& member) {
    return member.value.is(Value::Kind::object);
  };
  const auto has_measure = [&](const Value::Member& benchmark) {
    return std::ranges::any_of(benchmark.value.members(), is_measure);
  };
  return file.list.empty() && std::ranges::all_of(file.top.members(), is_object) &&
         std::ranges::any_of(file.top.members(), has_measure);
}

}  // namespace

extern const ImportFormat bencher_format{"Bencher", sniff_bencher, make_importer<BencherImporter>};

}  // namespace slowdiff
