#include "reports/import/nsight_compute.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "reports/import/csv_text.hpp"
#include "reports/import/importer.hpp"
#include "reports/import/kernel_resources.hpp"
#include "reports/import/nsight_compute_metrics.hpp"
#include "reports/model/gpu_counters.hpp"
#include "reports/model/trace_names.hpp"
#include "reports/stats/descriptive.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

using CsvRow = std::vector<std::string>;

// The separator, if the line is the table's header.
std::optional<char> header_separator(std::string_view line) {
  constexpr std::string_view kernel = "Kernel Name";
  const std::size_t at = line.find(kernel);
  if (at == npos || !contains(line, "Process ID")) return std::nullopt;
  const std::size_t next = line.find_first_of(",;\t", at + kernel.size());
  return next != npos ? std::optional(line[next]) : std::nullopt;
}

// "128x128" for "(128, 128, 1)"
std::string extent_in(std::string cell) {
  std::erase_if(cell, [](char byte) { return is_one_of(byte, "() "); });
  while (cell.ends_with(",1")) cell.resize(cell.size() - 2);
  return replaced(cell, ",", "x");
}

struct ProfiledLaunch {
  std::string id, process, kernel, grid, block;
  LaunchMetrics metrics;
};

class NsightComputeReader {
 public:
  explicit NsightComputeReader(TextSource& text) : name_(text.name()), lines_(text) {}

  Report read() {
    while (lines_.next()) {
      const std::string& line = lines_.line();
      if (line.starts_with("==ERROR==")) note_error(line);
      if (const auto separator = header_separator(line)) {
        read_header(*separator);
      } else if (!header_.empty() && is_row(line)) {
        read_row(lines_.cells(separator_));
      }
    }
    if (launches_.empty())
      throw InputError(name_ + ": holds no launch; check that ncu profiled a kernel");
    if (std::ranges::none_of(launches_, &LaunchMetrics::has_duration, &ProfiledLaunch::metrics)) {
      throw InputError(name_ +
                       ": holds no kernel's duration; profile with --set full, or add "
                       "gpu__time_duration.sum to --metrics");
    }
    add_cases();
    return std::move(report_);
  }

 private:
  void note_error(const std::string& line) {
    if (!report_.partial) report_.notes.push_back("ncu said: " + line.substr(0, longest_reason));
    report_.partial = true;
  }

  // The program's own lines have few cells. A row that was cut short still begins with its number.
  bool is_row(std::string_view line) const {
    const std::string_view first = line.substr(0, line.find(separator_));
    return (first.starts_with('"') && first.find_first_not_of("\"0123456789") == npos) ||
           (!line.starts_with("==") &&
            2 * std::ranges::count(line, separator_) > std::ssize(header_));
  }

  void read_header(char separator) {
    separator_ = separator;
    header_ = lines_.cells(separator);
    columns_.clear();
    for (std::size_t i = 0; i < header_.size(); ++i) columns_.emplace(header_[i], i);
    // A summary has the average of a kernel's launches.
    if (columns_.contains("Average")) columns_.emplace("Metric Value", columns_["Average"]);
    units_.clear();
    starts_table_ = true;
  }

  std::string cell(const CsvRow& row, const char* column) const {
    const auto found = columns_.find(column);
    return found != columns_.end() && found->second < row.size() ? row[found->second] : "";
  }

  void read_row(const CsvRow& row) {
    if (std::ranges::all_of(row, &std::string::empty)) return;
    const bool is_details = columns_.contains("Metric Value");
    const std::size_t needed = is_details ? columns_["Metric Value"] + 1 : header_.size();
    if (row.size() < needed || row.size() > header_.size() + 1) {
      lines_.fail(fmt::format("the row has {} cells, and the header {}; export the file again",
                              row.size(), header_.size()));
    }
    if (cell(row, "Kernel Name").empty()) {
      if (!starts_table_) lines_.fail("the row names no kernel; export the file again");
      units_ = row;
      return;
    }
    LaunchMetrics& metrics = launch_of(row).metrics;
    if (!is_details) {
      units_.resize(header_.size());
      for (std::size_t i = 0; i < header_.size(); ++i) {
        if (contains(header_[i], "__")) add_metric(metrics, header_[i], units_[i], row[i]);
      }
    } else if (const std::string rule = cell(row, "Rule Name"); !rule.empty()) {
      metrics.add_advice(rule, cell(row, "Rule Description"));
    } else {
      add_metric(metrics, cell(row, "Metric Name"), cell(row, "Metric Unit"),
                 cell(row, "Metric Value"));
    }
  }

  void add_metric(LaunchMetrics& metrics, std::string name, const std::string& unit,
                  const std::string& value) {
    // --print-metric-name label-name gives "Duration (gpu__time_duration.sum)".
    if (const std::size_t open = name.rfind('(');
        contains(name, "__") && open != npos && name.ends_with(')'))
      name = name.substr(open + 1, name.size() - open - 2);
    if (name == "device__attribute_display_name") report_.environment["gpu.name"] = value;
    numbers_.learn_from(value);
    metrics.add(name, unit, value);
  }

  ProfiledLaunch& launch_of(const CsvRow& row) {
    ProfiledLaunch launch{cell(row, "ID"), cell(row, "Process ID"),
                          cell(row, "Kernel Name").substr(0, longest_id),
                          extent_in(cell(row, "Grid Size")), extent_in(cell(row, "Block Size"))};
    const auto key = [](const ProfiledLaunch& one) {
      return std::tie(one.id, one.process, one.kernel, one.grid, one.block);
    };
    if (std::exchange(starts_table_, false) || key(launches_.back()) != key(launch))
      launches_.push_back(std::move(launch));
    if (std::string capability = replaced(cell(row, "CC"), ",", "."); !capability.empty())
      report_.environment["gpu.compute_capability"] =
          capability + (contains(capability, ".") ? "" : ".0");
    return launches_.back();
  }

  std::optional<double> seconds_of(const ProfiledLaunch& launch) const {
    try {
      return launch.metrics.seconds(numbers_);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: launch {}: {}", name_, launch.id, error.what()));
    }
  }

  Case case_of(const std::vector<const ProfiledLaunch*>& launches) const {
    Case measured{.own_clock = true};
    std::map<std::string, ProcessRun> processes;
    std::map<std::string, std::vector<double>> counters;
    for (const ProfiledLaunch* launch : launches) {
      const std::optional<double> seconds = seconds_of(*launch);
      if (!seconds) continue;
      processes[launch->process].samples.push_back(*seconds);
      processes[launch->process].kernel_samples.push_back(*seconds);
      for (const auto& [name, value] : launch->metrics.counters(numbers_))
        counters[name].push_back(value);
      ++measured.counters[gpu_counter::launches];
    }
    for (auto& [id, process] : processes) measured.processes.push_back(std::move(process));
    for (const auto& [name, values] : counters) measured.counters[name] = median(values);
    if (!launches[0]->grid.empty()) {
      measured.params = {{"block", {launches[0]->block}}, {"grid", {launches[0]->grid}}};
    }
    return measured;
  }

  void add_cases() {
    using Shape = std::pair<std::string, std::string>;
    std::map<std::string, std::map<Shape, std::vector<const ProfiledLaunch*>>> kernels;
    std::map<std::string, std::size_t> overloads;
    for (const ProfiledLaunch& launch : launches_)
      kernels[kernel_name_of(launch.kernel)][{launch.block, launch.grid}].push_back(&launch);
    for (const auto& [name, shapes] : kernels) ++overloads[without_signature(name)];
    for (const auto& [name, shapes] : kernels) {
      const std::string bare = without_signature(name);
      for (const auto& [shape, launches] : shapes) {
        if (report_.cases.size() == most_cases) throw InputError(name_ + ": " + too_many_cases());
        Case& measured = report_.cases.emplace_back(case_of(launches));
        measured.id = measured.scenario = overloads[bare] == 1 ? bare : name;
        if (shapes.size() > 1)
          measured.id += fmt::format("/block={}/grid={}", shape.first, shape.second);
      }
    }
    complete_import(report_, "Profile several launches of each kernel.");
    // Two versions of a kernel often have two names.
    for (Case& measured : report_.cases) measured.named_by_harness = false;
  }

  std::string name_;
  CsvLines lines_;
  char separator_ = ',';
  CsvRow header_, units_;
  std::map<std::string, std::size_t> columns_;
  bool starts_table_ = true;  // no launch has followed the header yet
  LocalNumbers numbers_;
  std::vector<ProfiledLaunch> launches_;
  Report report_{.source = "Nsight Compute"};
};

bool sniff_nsight_compute(const Glimpse& file) {
  const std::size_t at = file.start.find("Process ID");
  if (at == npos) return false;
  const std::string_view rest = file.start.substr(file.start.find_last_of("\r\n", at) + 1);
  return header_separator(rest.substr(0, rest.find_first_of("\r\n"))).has_value();
}

}  // namespace

Report read_nsight_compute(const std::string& /*path*/, TextSource& text) {
  return NsightComputeReader(text).read();
}

extern const ImportFormat nsight_compute_format{"Nsight Compute", sniff_nsight_compute, nullptr,
                                                read_nsight_compute};

}  // namespace slowdiff
