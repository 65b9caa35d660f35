// CodSpeed's wall-time instrument keeps statistics per benchmark, in nanoseconds.

#include "reports/import/importer.hpp"

namespace slowdiff {
namespace {

constexpr double nanoseconds_per_second = 1e9;

constexpr std::pair<std::string_view, std::optional<double> SampleSummary::*> statistics[] = {
    {"median_ns", &SampleSummary::median},    {"mean_ns", &SampleSummary::mean},
    {"stdev_ns", &SampleSummary::stddev},     {"min_ns", &SampleSummary::min},
    {"max_ns", &SampleSummary::max},          {"q1_ns", &SampleSummary::lower_quartile},
    {"q3_ns", &SampleSummary::upper_quartile}};

// pytest-codspeed divides a round's time by its iterations only since 3.2.
bool times_whole_rounds(const Field& creator) {
  const std::string version = text_of(creator["version"].value());
  return creator["name"].value().text() == "pytest-codspeed" &&
         (version.starts_with("3.0.") || version.starts_with("3.1."));
}

class CodspeedImporter : public Importer {
 public:
  void add(const Field& benchmark) override {
    check_case_limit(report_.cases.size(), benchmark);
    Case& measured = report_.cases.emplace_back();
    measured.id = (benchmark["uri"] ? benchmark["uri"] : benchmark["name"]).text();
    measured.scenario = measured.id;
    const Field stats = benchmark["stats"];
    SampleSummary& summary = measured.summaries["wall"];
    for (const auto& [key, figure] : statistics) {
      if (stats[key].optional_number())
        summary.*figure = stats[key].amount() / nanoseconds_per_second;
    }
    if (stats["rounds"]) summary.count = stats["rounds"].count();
    iterations_.push_back(std::max(1.0, stats["iter_per_round"].optional_number().value_or(1)));
  }

  Report finish(const Field& top) override {
    if (times_whole_rounds(top["creator"])) divide_by_iterations();
    report_.source = "CodSpeed";
    add_facts(report_.environment, "codspeed.version", top["creator"]["version"].value());
    add_facts(report_.environment, "python.version",
              top["python"]["sysconfig"]["py_version"].value());
    complete_import(report_, "");
    return std::move(report_);
  }

 private:
  void divide_by_iterations() {
    for (std::size_t i = 0; i < report_.cases.size(); ++i) {
      SampleSummary& summary = report_.cases[i].summaries["wall"];
      for (const auto& [key, figure] : statistics) {
        if (summary.*figure) *(summary.*figure) /= iterations_[i];
      }
    }
  }

  Report report_;
  std::vector<double> iterations_;  // in a round, by case
};

bool sniff_codspeed(const Glimpse& file) {
  const Value* stats = file.item.find("stats");
  return file.list == "benchmarks" && stats && (stats->find("median_ns") || stats->find("mean_ns"));
}

}  // namespace

extern const ImportFormat codspeed_format{"CodSpeed", sniff_codspeed,
                                          make_importer<CodspeedImporter>};

}  // namespace slowdiff
