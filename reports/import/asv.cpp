// asv keeps a row per benchmark, whose columns hold a value per combination of its parameters.
// Before its format 2 a row was an object, or just the result.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reports/import/importer.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr Renaming asv_facts[] = {{"machine", "host.name"}, {"arch", "cpu.architecture"},
                                  {"cpu", "cpu.model"},     {"num_cpu", "cpu.count"},
                                  {"os", "os.platform"},    {"python", "python.version"}};

// The file has no units. asv tells the kinds by the prefix of the function's name, as in
// "suite.Sort.time_ints", and so do we; a name of the benchmark's own choosing is a time's.
std::string metric_of(std::string_view name) {
  const std::vector<std::string> words = words_of(name.substr(name.rfind('.') + 1));
  const std::string kind = words.empty() ? "" : words.front();
  if (kind == "mem" || kind == "peakmem" || kind == "peak") return "memory";
  return kind == "track" ? "value" : "wall";
}

class ResultRow {
 public:
  ResultRow(const Field& row, const Field& columns) : row_(row), columns_(columns) {}

  Field column(std::string_view name) const {
    if (row_.value().is(Value::Kind::object)) return row_[name];
    if (!row_.value().is(Value::Kind::array)) return name == "result" ? row_ : absent();
    const std::vector<Value>& names = columns_.items();
    const auto place = std::ranges::find(names, name, &Value::text);
    return place == names.end() ? absent() : at(row_, place - names.begin());
  }

  Field cell(std::string_view name, std::size_t index) const {
    const Field values = column(name);
    return values.value().is(Value::Kind::array) ? at(values, index) : values;
  }

 private:
  Field absent() const {
    static const Value nothing;
    return row_.item(nothing);
  }

  Field at(const Field& list, std::size_t index) const {
    return index < list.items().size() ? list.item(list.items()[index]) : absent();
  }

  Field row_, columns_;
};

// The last parameter varies fastest.
void name_combination(const Field& axes, std::size_t index, Case& measured) {
  std::vector<std::string> values(axes.items().size());
  for (std::size_t axis = values.size(); axis-- > 0;) {
    const std::vector<Value>& choices = axes.items()[axis].items();
    values[axis] = text_of(choices[index % choices.size()]);
    index /= choices.size();
    measured.params[fmt::format("arg{}", axis)] = imported_param(values[axis]);
  }
  measured.id = measured.scenario;
  if (!values.empty()) measured.id += "(" + join(values, ", ") + ")";
  if (measured.id.size() > longest_id) axes.must_be("at most 10,000 characters, with the name");
}

void read_result(const ResultRow& row, std::size_t index, Case& measured) {
  const Field result = row.cell("result", index);
  const std::string metric = metric_of(measured.scenario);
  if (!result) {
    measured.status = Status::failed;
    measured.reason = "asv recorded a failure or a time-out";
  } else if (const std::optional<double> value = number_in(result.value());
             !value || !std::isfinite(*value)) {
    measured.reason = value ? "asv skipped it" : "its result is no number";
  } else if (metric != "wall") {
    measured.summaries[metric].median = value;
  } else if (auto samples = row.cell("samples", index).amounts(); !samples.empty()) {
    measured.processes.push_back({.samples = std::move(samples)});
  } else {
    const Field repeats = row.cell("stats_repeat", index);
    SampleSummary& summary = measured.summaries["wall"] = {
        .median = result.amount(),
        .lower_quartile = row.cell("stats_q_25", index).optional_number(),
        .upper_quartile = row.cell("stats_q_75", index).optional_number()};
    if (repeats) summary.count = repeats.count();
  }
}

class AsvImporter : public Importer {
 public:
  void add(const Field&) override {}  // its results are an object, and so come with the rest

  Report finish(const Field& top) override {
    const Field results = top["results"];
    for (const Value::Member& benchmark : results.members()) {
      add_benchmark(benchmark.key, ResultRow(results.member(benchmark), top["result_columns"]));
    }
    if (report_.cases.empty()) results.fail("\"results\" is empty; check that the benchmarks ran");
    report_.source = "asv";
    import_facts(report_.environment, top["params"], asv_facts, "asv.");
    add_facts(report_.environment, "run.commit.id", top["commit_hash"].value());
    // The commit's time, which orders a history better than that of the run.
    add_facts(report_.environment, "run.commit.milliseconds", top["date"].value());
    complete_import(report_, "Run with --record-samples.");
    return std::move(report_);
  }

 private:
  void add_benchmark(const std::string& name, const ResultRow& row) {
    const Field axes = row.column("params");
    std::size_t combinations = 1;
    for (const Value& axis : axes.items()) {
      combinations *= axes.item(axis).items().size();
      check_case_limit(report_.cases.size() + combinations, axes);
    }
    for (std::size_t index = 0; index < combinations; ++index) {
      check_case_limit(report_.cases.size(), axes);
      Case& measured = report_.cases.emplace_back(Case{.scenario = name});
      name_combination(axes, index, measured);
      // A hash of the benchmark's own code.
      add_facts(measured.environment, "asv.benchmark_version", row.column("version").value());
      read_result(row, index, measured);
    }
  }

  Report report_;
};

bool sniff_asv(const Glimpse& file) {
  const Value* results = file.top.find("results");
  return file.list.empty() && results && results->is(Value::Kind::object) &&
         file.top.find("commit_hash");
}

}  // namespace

extern const ImportFormat asv_format{"asv", sniff_asv, make_importer<AsvImporter>};

}  // namespace slowdiff
