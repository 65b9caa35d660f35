#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "reports/import/run_order.hpp"
#include "reports/model/report.hpp"

namespace slowdiff {

struct ImportFormat;

// The result files in a folder, as one run. A note names what else is there. Throws InputError for
// a result file that is damaged, and if there is none.
Report read_result_folder(const std::string& folder);

// The runs of a history, oldest first, read one at a time. Each operand is a run, but a folder that
// is given alone holds the runs.
class RunSeries {
 public:
  struct Run {
    std::string path;
    Report report;
  };
  // Without one, the runs' numbers and dates must bear out the order in which they are read.
  enum class Order { given, date };

  RunSeries(std::vector<std::string> operands, std::optional<Order> order,
            std::span<const ImportFormat* const> formats = {});

  // Throws InputError where the order is in doubt.
  std::optional<Run> next();
  // After the last run: how they were read.
  void add_notes(std::vector<std::string>& notes) const;

 private:
  std::optional<Report> read(const std::string& path) const;
  void sort_by_date();
  void check_date(const Run& run);

  std::string folder_;  // if it was given alone
  std::vector<std::string> paths_, left_out_;
  std::optional<Order> order_;
  std::span<const ImportFormat* const> formats_;
  NameOrder name_order_ = NameOrder::as_given;
  std::size_t next_ = 0, dated_runs_ = 0;
  std::string latest_path_;
  std::optional<std::pair<double, std::string>> latest_date_;  // and its run
};

}  // namespace slowdiff
