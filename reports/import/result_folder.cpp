#include "reports/import/result_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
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

constexpr std::string_view left_out_opening = "Left out of ";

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

std::optional<Report> results_in(const std::string& path) {
  std::error_code ignored;
  if (!is_folder(path) && !fs::is_regular_file(path, ignored)) return std::nullopt;
  try {
    return read_report(path);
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
  return fmt::format("{}{}, as no result files: {}.", left_out_opening, folder, some_names(paths));
}

[[noreturn]] void refuse_empty(const std::string& folder, const std::vector<std::string>& others) {
  throw NoResults(fmt::format(
      "{}: is a folder with no result file directly in it{}; name the folder that holds them, or "
      "one file to see why it is not read",
      folder, others.empty() ? "" : ", only " + some_names(others)));
}

// As asv names its files.
bool are_named_by_commit(const std::vector<std::string>& paths) {
  constexpr std::size_t shortest_hash = 7;
  const auto starts_with_hash = [](const std::string& path) {
    const std::string name = file_name(path);
    const std::string start = name.substr(0, name.find_first_not_of("0123456789abcdef"));
    return start.size() >= shortest_hash && start.find_first_of("abcdef") != start.npos;
  };
  return 2 * std::ranges::count_if(paths, starts_with_hash) > std::ssize(paths);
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
  if (!left_out.empty()) run.notes.push_back(left_out_note(folder, left_out));
  return run;
}

bool is_left_out_note(const std::string& note) {
  return note.starts_with(left_out_opening);
}

RunSeries::RunSeries(std::vector<std::string> operands) : paths_(std::move(operands)) {
  if (paths_.size() != 1 || !is_folder(paths_[0]) || is_a_tools_folder(paths_[0])) return;
  folder_ = paths_[0];
  paths_ = candidates_in(folder_);
  if (are_named_by_commit(paths_)) {
    throw InputError(folder_ +
                     ": its files are named by commit, which tells no order; name them one by one, "
                     "oldest first");
  }
}

std::optional<RunSeries::Run> RunSeries::next() {
  while (next_ < paths_.size()) {
    const std::string& path = paths_[next_++];
    if (folder_.empty()) return Run{path, read_report(path)};
    if (std::optional<Report> report = results_in(path)) return Run{path, std::move(*report)};
    left_out_.push_back(path);
  }
  if (left_out_.size() == paths_.size()) refuse_empty(folder_, left_out_);
  return std::nullopt;
}

void RunSeries::add_notes(std::vector<std::string>& notes) const {
  if (folder_.empty()) return;
  notes.push_back(fmt::format("{} holds {}, taken in the order of their names.", folder_,
                              counted(paths_.size() - left_out_.size(), "run")));
  if (!left_out_.empty()) notes.push_back(left_out_note(folder_, left_out_));
}

}  // namespace slowdiff
