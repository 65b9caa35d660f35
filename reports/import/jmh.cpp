// JMH writes a list with an item for each benchmark, mode and combination of parameters. Its raw
// data has a row per fork and a value per iteration.

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "reports/import/importer.hpp"
#include "reports/model/reported_units.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

using Forks = std::vector<std::vector<double>>;

constexpr Renaming jmh_facts[] = {{"jmhVersion", "jmh.version"},
                                  {"jdkVersion", "java.version"},
                                  {"vmName", "java.vm"},
                                  {"vmVersion", "java.vm_version"},
                                  {"jvm", "java.executable"}};

// The mode "sample" keeps each iteration as pairs of a time and a count.
double histogram_mean(const Field& histogram) {
  double sum = 0, count = 0;
  for (const Value& bin : histogram.items()) {
    const std::vector<double> pair = histogram.item(bin).amounts();
    if (pair.size() != 2) histogram.item(bin).must_be("pairs of a time and a count");
    sum += pair[0] * pair[1];
    count += pair[1];
  }
  return sum / count;
}

// Leaves out what JMH could not measure, which it writes as "NaN".
Forks values_of(const Field& metric, double scale) {
  const bool is_histogram = !metric["rawData"];
  const Field rows = metric[is_histogram ? "rawDataHistogram" : "rawData"];
  Forks forks;
  const auto add = [&](double value) {
    if (std::isfinite(value * scale)) forks.back().push_back(value * scale);
  };
  for (const Value& fork : rows.items()) {
    forks.emplace_back();
    for (const Value& item : rows.item(fork).items()) {
      const Field iteration = rows.item(item);
      add(is_histogram ? histogram_mean(iteration) : iteration.optional_number().value_or(NAN));
    }
  }
  if (forks.empty()) {
    forks.emplace_back();
    add(metric["score"].required().optional_number().value_or(NAN));
  }
  return forks;
}

void read_primary(const Field& metric, Case& measured) {
  const Field unit = metric["scoreUnit"];
  const std::optional<double> rate = operations_per_second(unit.text());
  const std::optional<double> scale = rate ? rate : seconds_per_operation(unit.text());
  if (!scale) unit.must_be("a time or a throughput, such as \"ns/op\" or \"ops/s\"");
  for (const std::vector<double>& fork : values_of(metric, *scale)) {
    ProcessRun& process = measured.processes.emplace_back();
    for (const double value : fork) {
      if (value < 0) metric.fail("\"primaryMetric\" has a negative value; it must be 0 or more");
      if (rate) {
        add_throughput(value, process, measured);
      } else {
        process.samples.push_back(value);
      }
    }
  }
}

// A counter's name tells which way is better, so it takes the unit's meaning.
std::pair<std::string, double> counter_of(const std::string& name, const std::string& unit) {
  if (name == "gc.alloc.rate.norm") return {"B/op", 1};
  if (unit == "B/op") return {name + "_bytes", 1};
  if (const auto seconds = seconds_per_operation(unit)) return {name + "_seconds", *seconds};
  if (const auto rate = operations_per_second(unit)) return {name + "_per_second", *rate};
  return {name, 1};
}

void read_secondary(const Field& metrics, Case& measured) {
  for (const Value::Member& member : metrics.members()) {
    const Field metric = metrics.member(member);
    const std::string name = replaced(member.key, "\u00B7", "");  // older versions' prefix
    const std::string unit = text_of(metric["scoreUnit"].value());
    // Allocation per second rises both with waste and with speed, so neither way is better.
    if (name.starts_with("gc.") && unit == "MB/sec") continue;
    const auto [counter, scale] = counter_of(name, unit);
    Forks forks = values_of(metric, scale);
    for (std::size_t i = 0; i < std::min(forks.size(), measured.processes.size()); ++i) {
      if (!forks[i].empty()) measured.processes[i].counter_samples[counter] = std::move(forks[i]);
    }
  }
}

void add_to_id(Case& measured, std::string_view name, const std::string& value) {
  measured.id += fmt::format("{}{}={}", measured.id == measured.scenario ? '/' : ',', name, value);
}

// Only where the file has one benchmark with several values of that setting.
void tell_apart_by(const std::string& setting, std::vector<Case>& cases) {
  const std::string param = "jmh." + setting;
  std::map<std::string, std::set<std::string>> values;
  for (const Case& measured : cases) values[measured.id].insert(measured.params.at(param).text);
  for (Case& measured : cases) {
    if (values[measured.id].size() > 1) add_to_id(measured, setting, measured.params[param].text);
  }
}

class JmhImporter : public Importer {
 public:
  void add(const Field& benchmark) override {
    check_case_limit(report_.cases.size(), benchmark);
    Case& measured = report_.cases.emplace_back();
    measured.id = measured.scenario = benchmark["benchmark"].text();
    for (const auto& [name, value] : benchmark["params"].members()) {
      measured.params[name] = imported_param(text_of(value));
    }
    for (const auto& [name, value] : measured.params) add_to_id(measured, name, value.text);
    measured.params["jmh.mode"] = {text_of(benchmark["mode"].value())};
    measured.params["jmh.threads"] = {text_of(benchmark["threads"].value())};
    for (const auto& [theirs, ours] : jmh_facts) {
      add_facts(report_.environment, std::string(ours), benchmark[theirs].value());
    }
    add_facts(measured.environment, "java.arguments", benchmark["jvmArgs"].value());
    read_primary(benchmark["primaryMetric"].required(), measured);
    read_secondary(benchmark["secondaryMetrics"], measured);
  }

  Report finish(const Field& top) override {
    for (const Value& unrecognised : top.items()) add(top.item(unrecognised));
    report_.source = "JMH";
    tell_apart_by("mode", report_.cases);
    tell_apart_by("threads", report_.cases);
    complete_import(report_, "Run with more forks (-f) and iterations (-i).");
    return std::move(report_);
  }

 private:
  Report report_;
};

bool sniff_jmh(const Glimpse& file) {
  return file.list.empty() && (file.has("primaryMetric") || file.has("jmhVersion"));
}

}  // namespace

extern const ImportFormat jmh_format{"JMH", sniff_jmh, make_importer<JmhImporter>};

}  // namespace slowdiff
