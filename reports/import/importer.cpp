#include "reports/import/importer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"
#include "support/strings.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

void summarise_counters(Case& measured) {
  if (measured.processes.size() != 1) return;
  for (const auto& [name, samples] : measured.processes[0].counter_samples) {
    if (name != "memory" && !samples.empty()) measured.counters[name] = median(samples);
  }
}

std::size_t sample_count(const Case& measured) {
  std::size_t count = 0;
  for (const ProcessRun& process : measured.processes) count += process.samples.size();
  return count;
}

}  // namespace

std::string_view renamed(std::string_view theirs, std::span<const Renaming> names) {
  for (const auto& [their_name, our_name] : names) {
    if (their_name == theirs) return our_name;
  }
  return {};
}

void import_facts(Environment& environment, const Field& facts, std::span<const Renaming> names,
                  const std::string& prefix) {
  for (const auto& [key, value] : facts.value().members()) {
    const std::string_view ours = renamed(key, names);
    add_facts(environment, ours.empty() ? prefix + key : std::string(ours), value);
  }
}

Param imported_param(const std::string& text) {
  const std::optional<double> number = number_in(text);
  const bool keeps_spelling = number && std::isfinite(*number) && plain_number(*number) == text;
  return {text, keeps_spelling ? number : std::nullopt};
}

SampleSummary imported_summary(const Field& statistics) {
  const auto figure = [&](std::string_view key) -> std::optional<double> {
    const Field field = statistics[key];
    return field.optional_number() ? std::optional(field.amount()) : std::nullopt;
  };
  return {.median = figure("median"),
          .mean = figure("mean"),
          .stddev = figure("stddev"),
          .min = figure("min"),
          .max = figure("max"),
          .lower_quartile = figure("q1"),
          .upper_quartile = figure("q3")};
}

double scaled_amount(const Field& value, double scale) {
  const double scaled = value.amount() * scale;
  if (!std::isfinite(scaled)) value.must_be("a smaller number");
  return scaled;
}

void add_throughput(double per_second, ProcessRun& process, Case& measured) {
  if (!std::isnormal(per_second)) {
    measured.status = Status::failed;
    measured.reason = "its throughput is 0 or out of range, so it has no time";
    return;
  }
  process.samples.push_back(1 / per_second);
  process.counter_samples["items_per_second"].push_back(per_second);
}

std::string_view whole_text(TextSource& source) {
  constexpr std::size_t most_mebibytes = 64;
  const std::string_view text = source.ahead((most_mebibytes << 20) + 1);
  if (text.size() <= most_mebibytes << 20) return text;
  throw InputError(fmt::format(
      "{}: too large: the limit for text or XML is {} MiB; split it, and give the folder",
      source.name(), most_mebibytes));
}

void make_ids_unique(std::vector<Case>& cases) {
  std::unordered_map<std::string, std::size_t> uses;
  uses.reserve(cases.size());
  for (Case& measured : cases) {
    for (std::size_t use = 0; (use = ++uses[measured.id]) > 1;) {
      measured.id += fmt::format(" #{}", use);
      measured.scenario = measured.id;
    }
  }
}

std::string too_many_cases() {
  return fmt::format("too many cases: the limit is {}; split the suite", most_cases);
}

void complete_import(Report& report, std::string_view more_samples) {
  make_ids_unique(report.cases);
  report.more_samples = more_samples;
  for (Case& measured : report.cases) {
    measured.named_by_harness = true;
    summarise_counters(measured);
    measured.seconds = estimate(measured, "wall");
    if (measured.status != Status::ok || measured.seconds || !metrics_of(measured).empty())
      continue;
    measured.status = Status::skipped;
    if (measured.reason.empty()) measured.reason = "the file holds no time for it";
  }
}

void note_thin_data(Report& report) {
  if (!report.more_samples) return;
  for (const std::size_t samples : {0, 1}) {
    const auto cases = std::ranges::count_if(report.cases, [&](const Case& measured) {
      return measured.status == Status::ok && measured.seconds && sample_count(measured) == samples;
    });
    if (cases == 0) continue;
    const std::size_t all = report.cases.size();
    report.notes.push_back(fmt::format(
        "Only {} stored{}, so intervals are wider or absent.{}{}",
        samples == 0 ? "summaries were" : "one sample was",
        std::cmp_equal(cases, all) ? "" : fmt::format(" for {} of {} cases", cases, all),
        report.more_samples->empty() ? "" : " ", *report.more_samples));
  }
}

}  // namespace slowdiff
