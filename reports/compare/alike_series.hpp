#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "reports/compare/basis.hpp"
#include "reports/model/history.hpp"

namespace slowdiff {

// Does for a history what AlikeCases does for a diff: every value comes to mean what the latest
// does, or is left out.
class AlikeSeries {
 public:
  // Takes each case that has a value, file by file.
  void add(const Report& report, const Case& measured, const Metric& metric, std::size_t file);
  void rename(const std::string& id, const std::string& new_id);
  // Before changes are sought, and while each series has its case's id.
  void restate(History& history) const;

 private:
  struct Reading {
    std::optional<double> mean;
    std::uint32_t file = 0;
    Basis basis;
    bool lost_records = false, has_gpu_records = false;
  };

  static void match_bases(const std::vector<Reading>& readings, CaseHistory& series,
                          std::vector<std::string>& notes);
  static void drop_lower_bounds(const std::vector<Reading>& readings, CaseHistory& series,
                                History& history);

  std::unordered_map<std::string, std::vector<Reading>> readings_;  // by id
};

}  // namespace slowdiff
