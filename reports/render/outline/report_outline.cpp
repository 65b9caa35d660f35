#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "reports/model/names.hpp"
#include "reports/model/tools.hpp"
#include "reports/render/outline/case_tables.hpp"
#include "reports/render/outline/causes.hpp"
#include "reports/render/outline/kernel_tables.hpp"
#include "reports/render/outline/outline.hpp"
#include "reports/render/outline/trace_tables.hpp"
#include "reports/render/outline/wording.hpp"
#include "reports/stats/metric.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t most_unfolded_cases = 20;
constexpr std::size_t most_trace_rows = 8;
constexpr std::size_t most_named_cases = 3;

std::string fact(const Environment& environment, const std::string& key) {
  const auto found = environment.find(key);
  return found == environment.end() ? "" : found->second;
}

std::string gpu_name(const Report& report) {
  std::string name = fact(report.environment, "gpu.name");
  for (const Case& measured : report.cases) {
    if (name.empty()) name = fact(measured.environment, "gpu.name");
  }
  return name;
}

std::size_t count_of(const Report& report, Status status) {
  return std::ranges::count(report.cases, status, &Case::status);
}

// "bytes=50000000, device=cpu": what all of a scenario's cases share.
std::string shared_settings(const Cases& cases) {
  const std::vector<std::string> varying = varying_params(cases);
  std::vector<std::string> settings;
  for (const auto& [key, param] : cases.front()->params) {
    if (!std::binary_search(varying.begin(), varying.end(), key)) {
      settings.push_back(key + "=" + param.text);
    }
  }
  return join(settings, ", ");
}

Section timing_section(std::string title, const Cases& cases,
                       const std::vector<std::optional<double>>& ratios, std::size_t width) {
  Section section{std::move(title)};
  if (cases.empty()) return section;
  // Cases of several scenarios have only their ids to tell them apart.
  auto keys = section.title.empty() ? std::vector<std::string>{} : varying_params(cases);
  section.tables.push_back(fitted(timing_table(cases, ratios), cases, keys, width));
  Cases on_gpu = cases;
  std::erase_if(on_gpu, [](const Case* measured) { return !has_gpu_timing(*measured); });
  if (on_gpu.empty()) return section;
  if (!keys.empty() && on_gpu.size() > 1) keys = varying_params(on_gpu);
  section.tables.push_back(fitted(gpu_timing_table(on_gpu), on_gpu, keys, width));
  return section;
}

// A table for each scenario that has parameters, and one for all the other cases.
void add_timings(Outline& outline, const Report& report, std::size_t width) {
  Cases loose;
  std::vector<std::optional<double>> loose_ratios;
  for (const Cases& cases : measured_by_scenario(report)) {
    const std::vector<std::optional<double>> ratios = ratios_to_fastest(cases);
    if (cases.front()->params.empty() || cases.front()->scenario.empty() ||
        tool_of(report).ids_hold_params) {
      loose.insert(loose.end(), cases.begin(), cases.end());
      loose_ratios.insert(loose_ratios.end(), ratios.begin(), ratios.end());
      continue;
    }
    Section section = timing_section(cases.front()->scenario, cases, ratios, width);
    const std::string settings = shared_settings(cases);
    if (!settings.empty()) section.lines.push_back({settings, Tone::quiet});
    outline.add(std::move(section));
  }
  Section rest = timing_section("", loose, loose_ratios, width);
  if (!outline.sections.empty()) rest.title = "Other cases";
  outline.add(std::move(rest));
  for (Section& section : outline.sections) {
    section.minor = report.cases.size() > most_unfolded_cases;
  }
}

void add_traces(Outline& outline, const Report& report) {
  for (const Case& measured : report.cases) {
    if (!measured.gpu || has_gpu_timing(measured)) continue;
    Section section = gpu_section(*measured.gpu, most_trace_rows);
    section.minor = report.cases.size() > 1;
    if (section.minor) section.title += " of " + measured.id;
    outline.add(std::move(section));
  }
}

Section failed_section(const Report& report) {
  Table table{{{}}};
  for (const Case& measured : report.cases) {
    if (measured.status != Status::failed) continue;
    table.rows.push_back({{{measured.id, Tone::strong}}, details_of(measured)});
  }
  return {fmt::format("Failed ({})", table.rows.size()), Tone::bad, {}, {std::move(table)}};
}

// Says once what many cases have in common.
class Remarks {
 public:
  void add(const std::string& text, const Case& measured) {
    const auto [place, is_new] = places_.try_emplace(text, remarks_.size());
    if (is_new) remarks_.emplace_back(text, Cases{});
    remarks_[place->second].second.push_back(&measured);
  }

  std::vector<Line> lines(std::size_t cases_in_report) const {
    std::vector<Line> lines;
    for (const auto& [text, cases] : remarks_) {
      const bool is_of_all = cases.size() == cases_in_report;
      lines.push_back({is_of_all ? text : text + " (" + name(cases) + ")", Tone::quiet, "-"});
    }
    return lines;
  }

 private:
  static std::string name(const Cases& cases) {
    const bool are_few = cases.size() <= most_named_cases;
    std::vector<std::string> names;
    for (const Case* measured : cases) {
      const std::string& label = are_few ? measured->id : measured->scenario;
      if (std::find(names.begin(), names.end(), label) == names.end()) names.push_back(label);
      if (names.size() > 2 * most_named_cases) return counted(cases.size(), "case");
    }
    if (are_few) return join(names, "; ");
    return join({counted(cases.size(), "case"), join(names, ", ")}, " of ");
  }

  std::vector<std::pair<std::string, Cases>> remarks_;
  std::unordered_map<std::string, std::size_t> places_;
};

std::vector<std::string> remarks_on(const Case& measured, bool has_table = false) {
  std::vector<std::string> remarks = measured.notes;
  if (!measured.suspect.empty()) remarks.push_back(measured.suspect);
  if (measured.status == Status::ok && !measured.seconds && !has_table) {
    for (const Metric metric : metrics_of(measured)) {
      const double value = estimate(measured, metric).value_or(Estimate{}).median;
      remarks.push_back(
          fmt::format("No time; {} is {}", metric.name, format_metric(value, metric)));
    }
  }
  for (const auto& [what, why] : measured.unavailable) {
    remarks.push_back(fmt::format("{} not measured: {}", what, why));
  }
  return remarks;
}

void add_remarks(Outline& outline, const Report& report) {
  Remarks skipped, noted;
  for (const Case& measured : report.cases) {
    if (measured.status == Status::skipped) skipped.add(measured.reason, measured);
    if (measured.status != Status::ok) continue;
    for (const std::string& remark : remarks_on(measured, tool_of(report).reads_device_code))
      noted.add(remark, measured);
  }
  outline.add({fmt::format("Skipped ({})", count_of(report, Status::skipped)), Tone::strong,
               skipped.lines(0)});
  Section notes = notes_section(report.notes);
  for (Line& line : noted.lines(count_of(report, Status::ok)))
    notes.lines.push_back(std::move(line));
  outline.add(std::move(notes));
}

bool has_column(const Outline& outline, std::string_view title) {
  for (const Section& section : outline.sections) {
    for (const Table& table : section.tables) {
      if (std::ranges::count(table.columns, title, &Column::title) > 0) return true;
    }
  }
  return false;
}

std::vector<Line> legend_of(const Outline& outline, const Report& report) {
  std::vector<std::string> parts;
  for (const auto& [title, meaning] : {
           std::pair{"median", "Times are per call."},
           {"±", "±: the median's 95% interval."},
           {"first", "first: the first call in a fresh process."},
           {"ratio", "ratio: to the fastest variant that does the same work."},
           {"context", "cold: context + handle + 1st run."},
           {"launch", "launch: until the call returns. wall: until the GPU is done."},
           {"device", "device: between CUDA events."},
       }) {
    if (has_column(outline, title)) parts.emplace_back(meaning);
  }
  if (std::any_of(report.cases.begin(), report.cases.end(), is_unsettled)) {
    parts.emplace_back(unsettled_meaning);
  }
  if (parts.empty()) return {};
  return {{join(parts, " "), Tone::quiet}};
}

}  // namespace

Outline opening_of(const Report& report) {
  const std::size_t failed = count_of(report, Status::failed);
  const std::string counts = describe_counts({{count_of(report, Status::ok), "measured"},
                                              {failed, "failed"},
                                              {count_of(report, Status::skipped), "skipped"}});
  Outline outline{{fmt::format("{}: {}", report.partial ? "Partial report" : "Report", counts),
                   failed > 0 ? Tone::bad : Tone::strong}};
  const std::string gpu = gpu_name(report);
  const std::string origin =
      join({tool_of(report).is_ours ? "" : "from " + report.source,
            fact(report.environment, "cpu.model"), gpu, describe_shards(report.shards)},
           " · ");
  if (!origin.empty()) outline.summary.push_back({origin, Tone::quiet});
  if (const auto warning = stand_in_warning(gpu)) outline.summary.push_back(*warning);
  if (report.partial) {
    outline.summary.push_back({"The run was interrupted, so this is partial.", Tone::warning});
  }
  return outline;
}

Section findings_section(const Report& report) {
  Section section{"Findings"};
  for (const Finding& finding : report.findings) {
    section.lines.push_back({finding.message, Tone::warning, kind_in_words(finding)});
  }
  return section;
}

std::vector<Line> details_of(const Case& measured) {
  std::vector<Line> lines = reason_lines(measured.reason + "\n" + measured.stderr_tail);
  for (std::string& remark : remarks_on(measured))
    lines.push_back({std::move(remark), Tone::quiet});
  return lines;
}

Outline outline_of(const Report& report, std::size_t width) {
  Outline outline = opening_of(report);
  if (tool_of(report).reads_device_code) {
    add_kernel_resources(outline, report);
  } else {
    add_timings(outline, report, width);
    outline.legend = legend_of(outline, report);
  }
  add_traces(outline, report);
  outline.add(findings_section(report));
  outline.add(failed_section(report));
  add_remarks(outline, report);
  return outline;
}

}  // namespace slowdiff
