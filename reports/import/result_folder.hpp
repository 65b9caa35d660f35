#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/model/report.hpp"

namespace slowdiff {

// The result files in a folder, as one run. A note names what else is there. Throws InputError for
// a result file that is damaged, and if there is none.
Report read_result_folder(const std::string& folder);

bool is_left_out_note(const std::string& note);

// The runs of a history, read one at a time. Each operand is a run, but a folder that is given
// alone holds the runs, in the order of their names.
class RunSeries {
 public:
  struct Run {
    std::string path;
    Report report;
  };

  explicit RunSeries(std::vector<std::string> operands);

  std::optional<Run> next();
  // After the last run: how a folder was read.
  void add_notes(std::vector<std::string>& notes) const;

 private:
  std::string folder_;  // if it was given alone
  std::vector<std::string> paths_, left_out_;
  std::size_t next_ = 0;
};

}  // namespace slowdiff
