#include "reports/compare/first_call.hpp"

#include <fmt/core.h>

#include "reports/stats/metric.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

// Cold caches and page faults alone make a first call some tens of times slower, and the first
// call of the shortest statement some tens of microseconds long.
constexpr double least_ratio = 100;
constexpr double least_seconds = 200e-6;

bool first_call_dwarfs_the_rest(const Case& measured) {
  const std::optional<double> first = first_call(measured);
  if (!first || *first < least_seconds) return false;
  // On a GPU it always does, since it loads the kernels.
  if (measured.processes.front().cold.contains("first_launch")) return false;
  const std::optional<Estimate> warm = estimate(measured, "wall");
  return warm && *first >= least_ratio * warm->median;
}

}  // namespace

std::optional<std::string> first_call_note(const Case& base, const Case& head) {
  const auto shown = [](const Case& side) {
    const std::optional<double> seconds = first_call(side);
    return seconds ? format_seconds(*seconds) : "an unknown time";
  };
  if (!head.steps.empty()) {
    const auto start_up = [](const Case& side) {
      const std::optional<Estimate> seconds = estimate(side, "setup");
      return seconds ? format_seconds(seconds->median) : "an unknown time";
    };
    return fmt::format("times are per step; start-up takes {} in the base and {} in the head",
                       start_up(base), start_up(head));
  }
  if (!first_call_dwarfs_the_rest(base) && !first_call_dwarfs_the_rest(head)) return std::nullopt;
  const bool is_python = head.environment.contains("python.version");
  return fmt::format(
      "the first call takes {} in the base and {} in the head, and only the far shorter calls "
      "after it are compared; {}",
      shown(base), shown(head),
      is_python ? "to time an import or other work that is done once, compare commands, such as "
                  "python3 -c \"import NAME\""
                : "to time work that is done once, undo it before each call, with a command's "
                  "before_each or a plugin's reset");
}

}  // namespace slowdiff
