// Optimal partitioning, made linear by remembering only the most promising starts of a last piece.

#include "reports/compare/history_fit.hpp"

#include <algorithm>
#include <cmath>

namespace slowdiff {
namespace {

constexpr std::size_t shortest_piece = 2;
constexpr std::size_t shortest_slope = 5;
constexpr std::size_t most_starts = 64;

// What a piece must take off the sum of squared errors, in variances of one value: Schwarz's
// criterion for a place and a level, and a little more for short series.
double piece_price(std::size_t value_count) {
  return 4 + 2 * std::log(value_count);
}

// A least-squares line through values at 0, 1, 2 and so on, updated as each arrives.
class RunningLine {
 public:
  void add(double value) {
    const double distance = value - mean_;
    count_ += 1;
    mean_ += distance / count_;
    squares_ += distance * (value - mean_);
    products_ += count_ / 2 * (value - mean_);
  }

  double level_error() const { return squares_; }
  double error_removed_by_slope() const { return slope() * products_; }
  double slope() const {
    return count_ < 2 ? 0 : products_ * 12 / (count_ * (count_ * count_ - 1));
  }
  double mean() const { return mean_; }

 private:
  double count_ = 0, mean_ = 0, squares_ = 0, products_ = 0;
};

// A place where the last piece may begin.
struct Start {
  std::size_t begin = 0;
  double cost_before = 0;
  RunningLine line;
  bool sloped = false;
  double cost = 0;
};

FittedPiece piece_from(const Start& start, std::size_t end) {
  const double rise =
      start.sloped ? start.line.slope() * static_cast<double>(end - start.begin - 1) : 0;
  return {start.begin, end, start.sloped, start.line.mean() - rise / 2,
          start.line.mean() + rise / 2};
}

}  // namespace

double FittedPiece::level_at(std::size_t place) const {
  return std::lerp(first_level, last_level,
                   static_cast<double>(place - begin) / static_cast<double>(end - begin - 1));
}

double FittedPiece::end_variance() const {
  const auto count = static_cast<double>(end - begin);
  return sloped ? (4 * count - 2) / (count * (count + 1)) : 1 / count;
}

std::vector<FittedPiece> fit_pieces(const std::vector<double>& values, double noise) {
  // A slope costs nearly what a step does, so that the better fit decides between them.
  const double step_price = piece_price(values.size()) * noise * noise;
  const double slope_price = 0.9 * step_price;
  const auto cheaper = [](const Start& a, const Start& b) { return a.cost < b.cost; };

  std::vector<FittedPiece> best_ending_at(values.size() + 1);
  std::vector<Start> starts(1);
  for (std::size_t end = 1; end <= values.size(); ++end) {
    for (Start& start : starts) {
      start.line.add(values[end - 1]);
      const double gain = start.line.error_removed_by_slope() - slope_price;
      start.sloped = end - start.begin >= shortest_slope && gain > 0;
      start.cost = start.cost_before + start.line.level_error() - (start.sloped ? gain : 0);
    }
    if (end < shortest_piece) continue;
    const auto long_enough =
        std::partition_point(starts.begin(), starts.end(),
                             [&](const Start& s) { return end - s.begin >= shortest_piece; });
    const Start best = *std::min_element(starts.begin(), long_enough, cheaper);
    best_ending_at[end] = piece_from(best, end);
    if (starts.size() >= most_starts) {
      starts.erase(std::max_element(starts.begin(), long_enough, cheaper));
    }
    starts.push_back({.begin = end, .cost_before = best.cost + step_price});
  }

  std::vector<FittedPiece> pieces;
  for (std::size_t end = values.size(); end > 0; end = pieces.back().begin) {
    pieces.push_back(best_ending_at[end]);
  }
  std::reverse(pieces.begin(), pieces.end());
  return pieces;
}

std::vector<double> residuals_of(std::vector<double> values,
                                 const std::vector<FittedPiece>& pieces) {
  for (const FittedPiece& piece : pieces) {
    for (std::size_t i = piece.begin; i < piece.end; ++i) values[i] -= piece.level_at(i);
  }
  return values;
}

}  // namespace slowdiff
