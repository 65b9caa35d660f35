#include "reports/import/result_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "reports/import/folder_entries.hpp"
#include "reports/import/importer.hpp"
#include "reports/import/joined_run.hpp"
#include "reports/import/ranks.hpp"
#include "reports/import/read_document.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

namespace fs = std::filesystem;

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return path != "-" && fs::is_directory(path, ignored);
}

bool is_a_tools_folder(const std::string& path) {
  return std::ranges::any_of(import_formats(), [&](const ImportFormat* format) {
    return format->read && format->sniff({path, {}, {}, {}, {}});
  });
}

// Without hidden files, nvbench's samples, and links such as "latest" to another entry.
std::vector<std::string> candidates_in(const std::string& folder) {
  std::error_code error;
  const std::vector<fs::path> entries = folder_entries(folder, error);
  if (error) throw InputError(fmt::format("{}: cannot be read: {}", folder, error.message()));
  const fs::path real_folder = fs::canonical(folder, error);
  std::vector<std::string> paths;
  for (const fs::path& entry : entries) {
    const std::string name = entry.filename();
    const bool is_alias =
        fs::is_symlink(entry, error) && fs::canonical(entry, error).parent_path() == real_folder;
    const bool holds_samples = name.ends_with(".json-bin") || name.ends_with(".json-freqs-bin");
    if (!name.starts_with('.') && !is_alias && !holds_samples) paths.push_back(entry);
  }
  return paths;
}

std::optional<Report> results_in(const std::string& path,
                                 std::span<const ImportFormat* const> formats = {}) {
  std::error_code ignored;
  if (!is_folder(path) && !fs::is_regular_file(path, ignored)) return std::nullopt;
  try {
    return read_report(path, formats);
  } catch (const NoResults&) {
    return std::nullopt;
  }
}

std::string some_names(const std::vector<std::string>& paths) {
  constexpr std::size_t most_named = 5;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < std::min(paths.size(), most_named); ++i) {
    names.push_back(file_name(paths[i]) + (is_folder(paths[i]) ? "/" : ""));
  }
  const std::size_t more = paths.size() - names.size();
  return join(names, ", ") + (more > 0 ? fmt::format(" and {} more", more) : "");
}

std::string left_out_note(const std::string& folder, const std::vector<std::string>& paths) {
  return fmt::format("Left out of {}, as no result files: {}.", folder, some_names(paths));
}

[[noreturn]] void refuse_empty(const std::string& folder, const std::vector<std::string>& others) {
  throw NoResults(fmt::format(
      "{}: is a folder with no result file directly in it{}; name the folder that holds them, or "
      "one file to see why it is not read",
      folder, others.empty() ? "" : ", only " + some_names(others)));
}

[[noreturn]] void refuse_order(const std::string& doubt) {
  throw InputError(doubt +
                   "; give --order date to sort the runs by the dates in them, or name them oldest "
                   "first and give --order given");
}

}  // namespace

Report read_result_folder(const std::string& folder) {
  std::vector<Report> parts;
  std::vector<std::string> left_out;
  std::set<std::string> ids;
  for (const std::string& path : candidates_in(folder)) {
    std::optional<Report> part;
    if (!is_folder(path) || is_a_tools_folder(path)) part = results_in(path);
    if (!part) {
      left_out.push_back(path);
      continue;
    }
    for (const Case& measured : part->cases) ids.insert(measured.id);
    if (ids.size() > most_cases) throw InputError(folder + ": " + too_many_cases());
    read_rank_from_name(path, *part);
    parts.push_back(std::move(*part));
  }
  if (parts.empty()) refuse_empty(folder, left_out);
  Report run = joined_run(with_ranks_joined(std::move(parts)));
  if (!left_out.empty()) run.notes.push_back(run.left_out = left_out_note(folder, left_out));
  return run;
}

RunSeries::RunSeries(std::vector<std::string> operands, std::optional<Order> order,
                     std::span<const ImportFormat* const> formats)
    : paths_(std::move(operands)), order_(order), formats_(formats) {
  if (paths_.size() == 1 && is_folder(paths_[0]) && !is_a_tools_folder(paths_[0])) {
    folder_ = paths_[0];
    paths_ = candidates_in(folder_);
  }
  if (order_ == Order::date) sort_by_date();
  if (order_) return;
  name_order_ = order_of_names(paths_, folder_.empty());
  if (name_order_ == NameOrder::by_number) sort_by_number(paths_);
}

// A run that wrote no result is still a run, and its cases are missing.
std::optional<Report> RunSeries::read(const std::string& path) const {
  if (folder_.empty()) return read_report(path, formats_);
  std::optional<Report> report = results_in(path, formats_);
  return report || !are_numbered_alike(path, latest_path_) ? std::move(report) : Report();
}

void RunSeries::sort_by_date() {
  std::map<std::string, double> dates;
  for (const std::string& path : paths_) {
    const std::optional<Report> report = read(path);
    const auto date = report ? date_of_run(report->environment) : 0.0;
    if (!date) {
      throw InputError(path +
                       ": holds no date; name the runs oldest first, and give --order given");
    }
    dates[path] = *date;
  }
  std::ranges::stable_sort(paths_, {}, [&](const std::string& path) { return dates.at(path); });
}

void RunSeries::check_date(const Run& run) {
  const std::optional<double> date = date_of_run(run.report.environment);
  if (order_ || !date) return;
  if (latest_date_ && *date < latest_date_->first) {
    refuse_order(fmt::format("{} is out of order: it is dated before {}, which it follows",
                             run.path, latest_date_->second));
  }
  dated_runs_ += !latest_date_ || *date > latest_date_->first;
  latest_date_ = {*date, run.path};
}

std::optional<RunSeries::Run> RunSeries::next() {
  while (next_ < paths_.size()) {
    const std::string& path = paths_[next_++];
    if (std::optional<Report> report = read(path)) {
      Run run{latest_path_ = path, std::move(*report)};
      check_date(run);
      return run;
    }
    left_out_.push_back(path);
  }
  if (left_out_.size() == paths_.size()) refuse_empty(folder_, left_out_);
  if (dated_runs_ == paths_.size() - left_out_.size()) return std::nullopt;
  if (name_order_ == NameOrder::unknown) {
    refuse_order(
        fmt::format("names such as {} tell no order, as commits and dates that do not "
                    "begin with the year cannot be sorted",
                    latest_path_));
  }
  if (name_order_ == NameOrder::contradicted) {
    const auto before = std::ranges::is_sorted_until(
        paths_, [](auto& one, auto& other) { return strverscmp(one.c_str(), other.c_str()) < 0; });
    refuse_order(fmt::format("{} is out of order: it is numbered before {}, which it follows",
                             *before, before[-1]));
  }
  return std::nullopt;
}

void RunSeries::add_notes(std::vector<std::string>& notes) const {
  if (name_order_ == NameOrder::by_number) {
    notes.emplace_back("The runs are taken in the order of their numbers.");
  }
  if (folder_.empty()) return;
  notes.push_back(fmt::format("{} holds {}, taken in the order of their {}.", folder_,
                              counted(paths_.size() - left_out_.size(), "run"),
                              order_ == Order::date ? "dates" : "names"));
  if (!left_out_.empty()) notes.push_back(left_out_note(folder_, left_out_));
}

}  // namespace slowdiff
