#pragma once

#include <map>
#include <string>

#include "reports/model/places.hpp"

namespace slowdiff {

// What an instrument has counted in some processes.
struct LineCounts {
  double total = 0;
  std::map<Place, double> lines;  // their files are whole paths

  void add(const LineCounts& other, double factor) {
    total += factor * other.total;
    for (const auto& [place, count] : other.lines) lines[place] += factor * count;
  }
};

// The first event of a file by Cachegrind, or by Callgrind with no compression.
LineCounts read_line_counts(std::string_view text);

}  // namespace slowdiff
