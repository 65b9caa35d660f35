#pragma once

#include <string>
#include <vector>

#include "reports/model/metric.hpp"

namespace slowdiff {

// Tells a rate whose name does not say so: it halves wherever the time doubles.
class RateEvidence {
 public:
  // A case's counter, alone and multiplied by each of its times.
  struct Reading {
    double value = 0, by_wall = 0, by_cpu = 0;
  };

  static bool is_wanted(const Metric& metric) {
    return metric.direction == Metric::Direction::assumed;
  }
  static Reading read(const Case& measured, const Metric& metric);

  // Two runs of one case.
  void add(const Reading& before, const Reading& after);
  // Makes higher better, if most of the counter's changes were those of a rate.
  void apply_to(Metric& metric) const;

 private:
  std::size_t changes_ = 0, like_a_rate_ = 0;
};

// Whether a verdict needs --better: the file's units are free text, and they tell no direction.
bool needs_stated_direction(const Report& report, const Metric& metric);
std::string direction_request(const Metric& metric);

// Where the direction is a guess, says so and how to set it.
void note_guessed_direction(const Metric& metric, std::vector<std::string>& notes);

}  // namespace slowdiff
