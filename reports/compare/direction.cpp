#include "reports/compare/direction.hpp"

#include <fmt/core.h>

#include <cmath>

#include "reports/stats/metric.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

// On a log scale. Smaller changes could mirror the time's by chance.
constexpr double least_change = 0.04;
// The share of a change by which the time's may differ, since each is a median of its own.
constexpr double most_mismatch = 0.15;

}  // namespace

RateEvidence::Reading RateEvidence::read(const Case& measured, const Metric& metric) {
  const auto figure = [&](const Metric& wanted) {
    return estimate(measured, wanted).value_or(Estimate{}).median;
  };
  const double value = figure(metric);
  return {value, value * figure("wall"), value * figure("cpu")};
}

void RateEvidence::add(const Reading& before, const Reading& after) {
  const double change = std::abs(std::log(after.value / before.value));
  if (!std::isfinite(change) || change < least_change) return;
  const auto holds = [&](double Reading::* product) {
    return std::abs(std::log(after.*product / before.*product)) < most_mismatch * change;
  };
  ++changes_;
  like_a_rate_ += holds(&Reading::by_wall) || holds(&Reading::by_cpu);
}

void RateEvidence::apply_to(Metric& metric) const {
  if (2 * like_a_rate_ <= changes_) return;
  metric.lower_is_better = false;
  metric.direction = Metric::Direction::by_evidence;
}

bool needs_stated_direction(const Report& report, const Metric& metric) {
  // "Megabytes" may be free or used, and "ram-hits" and "wakeups/s" only sound like gains.
  const bool is_plain = metric.direction == Metric::Direction::certain ||
                        (metric.direction == Metric::Direction::by_name &&
                         (metric.lower_is_better || metric.name == "throughput"));
  return !is_plain &&
         (contains(report.source, "github-action-benchmark") || contains(report.source, "Bencher"));
}

std::string direction_request(const Metric& metric) {
  return fmt::format(
      "the file does not say which way {} is better; give --better lower or --better higher",
      metric.name);
}

void note_guessed_direction(const Metric& metric, std::vector<std::string>& notes) {
  using enum Metric::Direction;
  if (metric.direction == certain) return;
  const char* ground = metric.direction == by_name       ? " from its name"
                       : metric.direction == by_evidence ? ", since it moves against the time"
                                                         : "";
  const auto side = [](bool lower) { return lower ? "lower" : "higher"; };
  notes.push_back(fmt::format("That {} is better when {} is a guess{}; --better {} reverses it.",
                              metric.name, side(metric.lower_is_better), ground,
                              side(!metric.lower_is_better)));
}

}  // namespace slowdiff
