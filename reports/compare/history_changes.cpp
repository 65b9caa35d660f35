// On a log scale: drop the outliers, fit levels and slopes to the rest, and report the moves of
// that fit which are both large and significant. A move at one place is a step; one spread over
// slopes and smaller steps is creep.

#include "reports/compare/history_changes.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "reports/compare/history_fit.hpp"
#include "reports/stats/descriptive.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t fewest_values = 4;  // two on each side of a step

struct Series {
  std::vector<std::size_t> files;
  std::vector<double> logs;

  std::size_t size() const { return logs.size(); }
  void add(std::size_t file, double log) {
    files.push_back(file);
    logs.push_back(log);
  }
};

// From the differences of values `lag` apart, few of which a step, an outlier or a slope disturbs.
double noise_at_lag(const std::vector<double>& logs, std::size_t lag) {
  std::vector<double> differences;
  for (std::size_t i = lag; i < logs.size(); ++i) differences.push_back(logs[i] - logs[i - lag]);
  const double rough = robust_deviation(differences), centre = median(differences);
  std::erase_if(differences, [&](double each) { return std::abs(each - centre) > 4 * rough; });
  return std::max(rough, standard_deviation(differences)) / std::sqrt(2.0);
}

// Neighbouring runs often share a busy spell. They then differ less than distant ones do, and
// their mean is less certain than `noise`, which is of neighbours, would have it.
double noise_of_means(const std::vector<double>& logs, double noise) {
  const std::size_t lag = std::min<std::size_t>(logs.size() / 8, 4);
  if (lag < 2) return noise;
  const double distant = std::max(noise_at_lag(logs, lag), noise);
  const double by_chance = 1 / std::sqrt(logs.size());
  const double correlation = std::clamp(1 - std::pow(noise / distant, 2) - by_chance, 0.0, 0.6);
  return noise * std::sqrt(1 + correlation) / (1 - correlation);
}

// A running median follows steps and slopes, but no excursion of `reach` values or fewer.
Series without_excursions(const Series& series, std::size_t reach, double tolerance) {
  Series kept;
  for (std::size_t i = 0; i < series.size(); ++i) {
    const std::size_t side = std::min({reach, i, series.size() - 1 - i});
    const double centre = median(std::span(series.logs).subspan(i - side, 2 * side + 1));
    if (std::abs(series.logs[i] - centre) <= tolerance) kept.add(series.files[i], series.logs[i]);
  }
  return kept;
}

Series without_outliers(const Series& series, double tolerance) {
  // The more single outliers there are, the more of them fall side by side by chance.
  const auto count = static_cast<double>(series.size());
  const double rate =
      1 - static_cast<double>(without_excursions(series, 1, tolerance).size()) / count;
  std::size_t reach = 2;
  while (reach < 5 && count >= 20 && count * std::pow(rate, reach + 1) > 0.002) ++reach;
  Series kept = without_excursions(without_excursions(series, reach, tolerance), 1, tolerance);
  if (kept.size() < 3) return kept;
  // An end is pulled in, not dropped, so that two slow runs count even if they are unlike.
  const auto pull_in = [&](double& end, std::span<const double> three) {
    if (std::abs(end - median(three)) > tolerance) end = median(three);
  };
  pull_in(kept.logs.front(), std::span(kept.logs).first(3));
  pull_in(kept.logs.back(), std::span(kept.logs).last(3));
  return kept;
}

// One end of a fitted piece.
struct Knot {
  std::size_t place = 0;
  double level = 0;
  double variance = 0;
};

class ChangeFinder {
 public:
  ChangeFinder(const Series& all, Series kept, double threshold, double noise, double error_rate)
      : all_(all), kept_(std::move(kept)), smallest_move_(std::log1p(threshold)) {
    const std::vector<FittedPiece> pieces = fit_pieces(kept_.logs, noise);
    for (const FittedPiece& piece : pieces) {
      knots_.push_back({piece.begin, piece.first_level, piece.end_variance()});
      knots_.push_back({piece.end - 1, piece.last_level, piece.end_variance()});
    }
    if (pieces.size() > 1 || pieces[0].sloped) margin_ = noise_margin(pieces, noise, error_rate);
  }

  std::vector<LevelChange> find() {
    std::size_t stretch = 0;
    for (std::size_t knot = 2; knot < knots_.size(); knot += 2) {
      if (!matters(knot - 1, knot)) continue;
      add_creep(stretch, knot);
      changes_.push_back({first_file_at(knot), ratio(knot - 1, knot)});
      stretch = knot;
    }
    add_creep(stretch, knots_.size());
    return std::move(changes_);
  }

 private:
  // How far noise can move a difference of unit variance, anywhere in the series.
  double noise_margin(const std::vector<FittedPiece>& pieces, double noise,
                      double error_rate) const {
    const auto count = static_cast<double>(kept_.size());
    double freedom = count, squares = 0;
    for (const FittedPiece& piece : pieces) {
      freedom -= piece.sloped ? 2 : 1;
      for (std::size_t i = piece.begin; i < piece.end; ++i) {
        squares += std::pow(kept_.logs[i] - piece.level_at(i), 2);
      }
    }
    // The larger of two estimates is seldom too small, which is worth two degrees of freedom.
    const double deviation = std::max(std::sqrt(squares / freedom), noise);
    const double places = count - 3;
    return deviation * student_quantile(1 - error_rate / (2 * places), freedom + 2);
  }

  double ratio(std::size_t from, std::size_t to) const {
    return std::exp(knots_[to].level - knots_[from].level);
  }

  bool matters(std::size_t from, std::size_t to) const {
    const double move = std::abs(knots_[to].level - knots_[from].level);
    return move > smallest_move_ &&
           move > margin_ * std::sqrt(knots_[from].variance + knots_[to].variance);
  }

  // Dropped values just before a step belong to it if they are nearer its new level.
  std::size_t first_file_at(std::size_t knot) const {
    const Knot &before = knots_[knot - 1], &after = knots_[knot];
    auto place = static_cast<std::size_t>(
        std::lower_bound(all_.files.begin(), all_.files.end(), kept_.files[after.place]) -
        all_.files.begin());
    for (; all_.files[place - 1] > kept_.files[before.place]; --place) {
      const double log = all_.logs[place - 1];
      if (std::abs(log - after.level) >= std::abs(log - before.level)) break;
    }
    return all_.files[place];
  }

  // Each move from a low to a high, or back, among the knots between two steps.
  void add_creep(std::size_t begin, std::size_t end) {
    const auto level = [&](std::size_t knot) { return knots_[knot].level; };
    std::size_t low = begin, high = begin;
    for (std::size_t knot = begin + 1; knot < end; ++knot) {
      if (level(knot) <= level(low)) low = knot;
      if (level(knot) >= level(high)) high = knot;
      const bool rises = matters(low, knot);
      if (!rises && !matters(high, knot)) continue;
      std::size_t peak = knot;
      for (std::size_t next = knot + 1; next < end; ++next) {
        if (rises ? level(next) > level(peak) : level(next) < level(peak)) peak = next;
        if (matters(peak, next)) break;
      }
      const std::size_t from = rises ? low : high;
      const bool starts_slope = from % 2 == 0 && from > 0;
      changes_.push_back({kept_.files[knots_[from].place + (starts_slope ? 0 : 1)],
                          ratio(from, peak), kept_.files[knots_[peak].place]});
      low = high = knot = peak;
    }
  }

  const Series& all_;
  Series kept_;
  double smallest_move_;
  double margin_ = 0;
  std::vector<Knot> knots_;  // two per piece
  std::vector<LevelChange> changes_;
};

}  // namespace

std::vector<LevelChange> find_level_changes(const std::vector<std::optional<double>>& values,
                                            double threshold, double error_rate) {
  Series all;
  for (std::size_t file = 0; file < values.size(); ++file) {
    const double value = values[file].value_or(0);
    if (value > 0 && std::isfinite(value)) all.add(file, std::log(value));
  }
  if (all.size() < fewest_values) return {};
  // Identical values, as of a count, must not make every small difference look certain.
  const double least_noise = std::max(threshold / 50, 1e-6);
  const double noise = std::max(noise_at_lag(all.logs, 1), least_noise);
  Series kept = without_outliers(all, std::max(3.5 * noise, threshold / 2));
  if (kept.size() < fewest_values) return {};
  // Half of the error is set aside for noise that is skewed or has heavy tails.
  return ChangeFinder(all, std::move(kept), threshold, noise_of_means(all.logs, noise),
                      error_rate / 2)
      .find();
}

}  // namespace slowdiff
