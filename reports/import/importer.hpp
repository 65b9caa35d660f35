#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "reports/json/fields.hpp"
#include "reports/model/report.hpp"
#include "support/error.hpp"
#include "support/text_source.hpp"

namespace slowdiff {

// For a file that holds no results, unlike one whose results are damaged. A folder leaves it out.
class NoResults : public InputError {
 public:
  using InputError::InputError;
};

inline constexpr std::string_view sqlite_signature = "SQLite format 3";
inline constexpr double seconds_per_nanosecond = 1e-9;
// For formats in which one name or reason is copied into many benchmarks.
inline constexpr std::size_t longest_id = 10'000, longest_reason = 500;

// What is known of a file when its format is chosen.
struct Glimpse {
  const std::string& path;
  std::string_view start;  // its first 4 KiB or more, unpacked; nothing for a folder
  // Of JSON: as much of the top value as has been read, and an item of its member `list`. A top
  // array's items have no `list`. A file that no item gave away is shown once more, with no item.
  const Value& top;
  std::string_view list;
  const Value& item;

  bool has(std::string_view key) const { return item.find(key) != nullptr; }
};

// Turns another tool's JSON into a report. It gets the items of the file's one big array as they
// are read, and then the rest, so the order of the top object's members does not matter.
class Importer {
 public:
  virtual ~Importer() = default;
  virtual void add(const Field& item) = 0;
  virtual Report finish(const Field& top) = 0;
};

// A row of the table in formats.cpp, with one of the two ways to read.
struct ImportFormat {
  const char* name;
  bool (*sniff)(const Glimpse& file);
  std::unique_ptr<Importer> (*read_json)() = nullptr;
  // Text and XML come from `text`; a database or a folder is opened by its path.
  Report (*read)(const std::string& path, TextSource& text) = nullptr;
  bool is_binary = false;  // so any JSON inside it is not a result
};

template <class Type>
std::unique_ptr<Importer> make_importer() {
  return std::make_unique<Type>();
}

std::span<const ImportFormat* const> import_formats();

// A tool's name for something, and ours.
using Renaming = std::pair<std::string_view, std::string_view>;

// Our name, or nothing.
std::string_view renamed(std::string_view theirs, std::span<const Renaming> names);

// Adds each member of `facts` under our name for it, or else under `prefix` and its own name.
void import_facts(Environment& environment, const Field& facts, std::span<const Renaming> names,
                  const std::string& prefix);

// Digits become a number, so that sweeps can be drawn.
Param imported_param(const std::string& text);

// Reads "median", "mean", "stddev", "min", "max", "q1" and "q3".
SampleSummary imported_summary(const Field& statistics);

// An amount times the size of its unit, which must still be finite.
double scaled_amount(const Field& value, double scale);

// Adds a sample of both the rate and its time. A rate of 0 fails the case, since it has no time.
void add_throughput(double per_second, ProcessRun& process, Case& measured);

// All of a format that is not read piece by piece. It is valid while `source` is.
std::string_view whole_text(TextSource& source);

// check_case_limit's limit and message, for a format that has no Field.
inline constexpr std::size_t most_cases = 250'000;
std::string too_many_cases();

// A name that repeats gets " #2".
void make_ids_unique(std::vector<Case>& cases);

// What every import ends with: ids are made unique, and a case with no figure is skipped.
// `more_samples` is a literal that says how to make the tool keep more samples.
void complete_import(Report& report, std::string_view more_samples);

// Says where an imported file keeps too little for a narrow interval.
void note_thin_data(Report& report);

}  // namespace slowdiff
