#pragma once

#include <cstddef>
#include <vector>

namespace slowdiff {

// The logarithms of a case's values, and the files that they are from.
struct LogSeries {
  std::vector<std::size_t> files;
  std::vector<double> logs;

  std::size_t size() const { return logs.size(); }
  void add(std::size_t file, double log) {
    files.push_back(file);
    logs.push_back(log);
  }
};

// Leaves out short excursions of more than `tolerance`, and lone values halfway up a step.
LogSeries without_outliers(const LogSeries& series, double tolerance);

}  // namespace slowdiff
