// hyperfine 1 keeps a list per figure; hyperfine 2 keeps an object per run.

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "reports/import/importer.hpp"
#include "reports/stats/descriptive.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

constexpr Renaming hyperfine_facts[] = {{"hyperfine_version", "hyperfine.version"},
                                        {"platform", "host"}};
constexpr Renaming metric_names[] = {{"time_user", "user_seconds"},
                                     {"time_system", "system_seconds"},
                                     {"memory_peak_resident", "memory"},
                                     {"cpu_cycles", "cycles"}};

// hyperfine stores such runs only under --ignore-failure, and their times are of other work.
void fail_if_any_failed(Case& measured, const std::vector<Field>& exit_codes) {
  const auto failed = [](const Field& code) { return code.optional_number() != 0; };
  const auto first = std::find_if(exit_codes.begin(), exit_codes.end(), failed);
  if (first == exit_codes.end()) return;
  measured.status = Status::failed;
  measured.reason = fmt::format(
      "{} of {} runs failed, the first {}; if that is expected, add `|| true` to the command",
      std::count_if(first, exit_codes.end(), failed), exit_codes.size(),
      *first ? "with exit code " + text_of(first->value()) : "by a signal");
}

// hyperfine 1 reports the greatest peak of all that it has run so far, so a figure is a command's
// own only where it exceeds those of the commands before.
void read_memory(std::vector<double> peaks, double& earlier_peak, ProcessRun& process,
                 Case& measured) {
  if (peaks.empty() || median(peaks) <= 0) return;
  const double floor = std::exchange(earlier_peak, std::max(earlier_peak, std::ranges::max(peaks)));
  std::erase_if(peaks, [&](double peak) { return peak <= floor; });
  if (!peaks.empty()) {
    process.counter_samples["memory"] = std::move(peaks);
    return;
  }
  measured.unavailable["memory"] = fmt::format(
      "hyperfine keeps a running maximum, and an earlier command reached {}; measure this one "
      "alone",
      format_bytes(floor));
}

void read_version_1(const Field& result, double& earlier_peak, Case& measured) {
  ProcessRun process{.samples = result["times"].amounts()};
  read_memory(result["memory_usage_byte"].amounts(), earlier_peak, process, measured);
  if (process.samples.empty()) {
    measured.summaries["wall"] = imported_summary(result);
  } else {
    measured.processes.push_back(std::move(process));
  }
  const auto user = result["user"].optional_number(), system = result["system"].optional_number();
  if (user && system) {
    measured.counters = {{"user_seconds", *user}, {"system_seconds", *system}};
    measured.summaries["cpu"].mean = *user + *system;
  }
  const Field codes = result["exit_codes"];
  std::vector<Field> exit_codes;
  for (const Value& code : codes.items()) exit_codes.push_back(codes.item(code));
  fail_if_any_failed(measured, exit_codes);
}

double quantity(const Field& field) {
  const Field unit = field["unit"];
  const bool is_base_unit = !unit || unit.text() == "second" || unit.text() == "byte";
  if (!is_base_unit && (unit.text().ends_with("second") || unit.text().ends_with("byte"))) {
    unit.must_be("second or byte");
  }
  return field["value"].amount();
}

void read_version_2(const Field& runs, Case& measured) {
  ProcessRun& process = measured.processes.emplace_back();
  std::vector<Field> exit_codes;
  for (const Value& item : runs.items()) {
    const Field run = runs.item(item);
    process.samples.push_back(quantity(run["time_wall_clock"].required()));
    if (run["time_user"] && run["time_system"]) {
      process.cpu_samples.push_back(quantity(run["time_user"]) + quantity(run["time_system"]));
    }
    if (item.find("exit_code")) exit_codes.push_back(run["exit_code"]);
    for (const Value::Member& metric : run.members()) {
      const bool is_timed_above = metric.key == "time_wall_clock" || metric.key == "time_cpu";
      if (is_timed_above || !metric.value.find("value")) continue;
      const std::string_view ours = renamed(metric.key, metric_names);
      process.counter_samples[ours.empty() ? metric.key : std::string(ours)].push_back(
          quantity(run.member(metric)));
    }
  }
  fail_if_any_failed(measured, exit_codes);
}

class HyperfineImporter : public Importer {
 public:
  void add(const Field& result) override {
    check_case_limit(report_.cases.size(), result);
    Case& measured = report_.cases.emplace_back();
    measured.id = measured.scenario = (result["name"] ? result["name"] : result["command"]).text();
    ++uses_[measured.id];
    for (const auto& [key, value] : result["parameters"].members()) {
      const Value* inner = value.find("value");
      measured.params[key] = imported_param(text_of(inner ? *inner : value));
    }
    if (const Field only = result["parameter"]) {
      measured.params["parameter"] = imported_param(text_of(only.value()));
    }
    const Field runs = result["measurements"];
    runs ? read_version_2(runs, measured) : read_version_1(result, peak_bytes_, measured);
  }

  Report finish(const Field& top) override {
    for (Case& measured : report_.cases) {
      if (uses_[measured.scenario] == 1) continue;
      const char* separator = "/";
      for (const auto& [key, param] : measured.params) {
        measured.id += fmt::format("{}{}={}", std::exchange(separator, ","), key, param.text);
      }
    }
    report_.source = "hyperfine";
    import_facts(report_.environment, top["metadata"], hyperfine_facts, "run.");
    complete_import(report_, "Run with --runs 10 or more.");
    for (Case& command : report_.cases) command.named_by_harness = false;
    return std::move(report_);
  }

 private:
  Report report_;
  double peak_bytes_ = 0;
  std::unordered_map<std::string, std::size_t> uses_;
};

bool sniff_hyperfine(const Glimpse& file) {
  return file.list == "results" && file.has("command") &&
         (file.has("times") || file.has("mean") || file.has("median") || file.has("measurements"));
}

}  // namespace

extern const ImportFormat hyperfine_format{"hyperfine", sniff_hyperfine,
                                           make_importer<HyperfineImporter>};

}  // namespace slowdiff
