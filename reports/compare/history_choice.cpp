#include "reports/compare/history_choice.hpp"

#include <algorithm>
#include <cmath>

#include "reports/compare/history_noise.hpp"
#include "reports/stats/descriptive.hpp"

namespace slowdiff {
namespace {

constexpr double suite_error = 0.05;
// A fit picks its own pieces, so drift gains more from them than a test at given places would
// allow for. `./dev bench history` shows that this factor makes up for it.
constexpr double caution = 1.5;
// A lone case would spend the whole chance of error, and leave no room for that approximation.
constexpr std::size_t fewest_cases = 2;
constexpr double coarsening = 1.5;  // about doubles the price of a piece in each round

// Twice the logarithm of the likelihood ratio that a piece or a slope must earn.
double price_of_evidence(std::size_t cases, std::size_t places) {
  const double error = error_per_place(std::max(cases, fewest_cases), places);
  return caution * std::pow(normal_quantile(1 - error), 2);
}

}  // namespace

double SeriesNoise::most_drift() const {
  constexpr double widest_range = 14;  // of a long series with a correlation of 0.8, in deviations
  return std::max(std::log(most_usual_drift), widest_range * measured);
}

double error_per_place(std::size_t cases, std::size_t places) {
  return suite_error / static_cast<double>(2 * cases * places);
}

std::vector<FittedPiece> fit_beyond_drift(const std::vector<double>& logs, SeriesNoise noise,
                                          std::size_t cases_in_suite) {
  const double step_price = price_of_evidence(cases_in_suite, places_for_a_step(logs.size()));
  const double slope_price = price_of_evidence(cases_in_suite, 1);
  std::vector<FittedPiece> best;
  double least_cost = HUGE_VAL;
  for (double assumed = noise.measured;; assumed *= coarsening) {
    const std::vector<FittedPiece> pieces = fit_pieces(logs, assumed);
    const std::vector<double> residuals = residuals_of(logs, pieces);
    const auto [low, high] = std::ranges::minmax(residuals);
    if (!best.empty() && high - low > noise.most_drift()) return best;

    const auto steps = static_cast<double>(pieces.size() - 1);
    const auto slopes = static_cast<double>(std::ranges::count_if(pieces, &FittedPiece::sloped));
    const double left = variance_beyond_drift(residuals) + noise.least * noise.least;
    const double cost = static_cast<double>(logs.size() - 1) * std::log(left) + steps * step_price +
                        slopes * slope_price;
    if (cost < least_cost) {
      least_cost = cost;
      best = pieces;
    }
    if (steps + slopes == 0) return best;
  }
}

}  // namespace slowdiff
