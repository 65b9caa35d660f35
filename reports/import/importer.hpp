#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "reports/json/fields.hpp"
#include "reports/model/report.hpp"

namespace slowdiff {

// Turns another tool's file into a report. It gets the items of the file's one big array as they
// are read, and then the rest, so the order of the top object's members does not matter.
class Importer {
 public:
  virtual ~Importer() = default;
  virtual void add(const Field& item) = 0;
  virtual Report finish(const Field& top) = 0;
};

std::unique_ptr<Importer> google_benchmark_importer();
std::unique_ptr<Importer> hyperfine_importer();
std::unique_ptr<Importer> nvbench_importer();
std::unique_ptr<Importer> pyperf_importer();
std::unique_ptr<Importer> pytest_benchmark_importer();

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

// What every import ends with: ids are made unique, a case with no time is skipped, and notes say
// where the file keeps too little for a narrow interval. `more_samples` says how to keep more.
void complete_import(Report& report, std::string_view more_samples);

}  // namespace slowdiff
