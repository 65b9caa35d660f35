// On a log scale: drop the outliers, fit levels and slopes to the rest, and report the moves of
// that fit which are both large and significant. A move at one place is a step; one spread over
// slopes and smaller steps is creep.

#include "reports/compare/history_changes.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "reports/compare/history_choice.hpp"
#include "reports/compare/history_noise.hpp"
#include "reports/compare/history_outliers.hpp"
#include "reports/compare/verdict.hpp"
#include "reports/stats/descriptive.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t fewest_values = 4;    // two on each side of a step
constexpr double outlier_deviations = 3.5;  // Iglewicz and Hoaglin's limit
constexpr std::size_t drift_reach = 200;    // so many values to each side of a move show the drift
// Identical values, as of a count, must not make every small difference look certain.
constexpr double least_noise_per_threshold = 0.02, least_noise_of_all = 1e-6;

// One end of a fitted piece.
struct Knot {
  std::size_t place = 0;
  double level = 0;
  double variance = 0;
};

class ChangeFinder {
 public:
  ChangeFinder(const LogSeries& all, LogSeries kept, const HistoryRule& rule, SeriesNoise noise)
      : all_(all),
        kept_(std::move(kept)),
        rule_(rule),
        noise_(noise),
        pieces_(fit_beyond_drift(kept_.logs, noise, rule.cases_in_suite)),
        residuals_(residuals_of(kept_.logs, pieces_)),
        skewness_(skewness(residuals_)),
        jump_skewness_(skewness(differences_of(residuals_))) {
    const auto count = static_cast<double>(kept_.size());
    freedom_ = count;
    for (const FittedPiece& piece : pieces_) {
      knots_.push_back({piece.begin, piece.first_level, piece.end_variance()});
      knots_.push_back({piece.end - 1, piece.last_level, piece.end_variance()});
      freedom_ -= piece.sloped ? 2 : 1;
    }
    deviation_ = std::max(standard_deviation(residuals_) * std::sqrt((count - 1) / freedom_),
                          noise.measured);
  }

  void find(CaseHistory& series) {
    std::size_t stretch = 0;
    for (std::size_t knot = 2; knot < knots_.size(); knot += 2) {
      if (!matters(knot - 1, knot)) continue;
      add_creep(stretch, knot);
      add(knot - 1, knot, first_file_at(knot));
      stretch = knot;
    }
    add_creep(stretch, knots_.size());
    series.recent_slowdown = std::ranges::any_of(moves_, [&](const Move& move) {
      return move.change.index + recent_runs >= series.values.size() && is_lasting_slowdown(move);
    });
    for (const Move& move : moves_) series.changes.push_back(move.change);
    series.unconfirmed = last_jump();
  }

 private:
  struct Move {
    std::size_t from, to;  // knots
    LevelChange change;
  };

  void add(std::size_t from, std::size_t to, std::size_t file,
           std::optional<std::size_t> until = {}) {
    moves_.push_back({from, to, {file, std::exp(rise(from, to)), until}});
  }

  double rise(std::size_t from, std::size_t to) const {
    return knots_[to].level - knots_[from].level;
  }

  // One that was partly fixed still counts.
  bool is_lasting_slowdown(const Move& move) const {
    const auto is_slower = [&](std::size_t to) {
      return (rise(move.from, to) > 0) == rule_.lower_is_better;
    };
    const std::size_t last = knots_.size() - 1;
    return is_slower(move.to) &&
           (&move == &moves_.back() || (is_slower(last) && stands_out(move.from, last)));
  }

  std::optional<LevelChange> last_jump() const {
    const double jump = all_.logs.back() - knots_.back().level;
    // Drift may have carried it so far, but not in one run.
    const double least = std::min(std::abs(jump), std::abs(all_.logs.back() - all_.logs.end()[-2]));
    const bool is_clear =
        least > std::log1p(rule_.threshold) &&
        least > margin(1, jump, 1) * deviation_ * std::sqrt(1 + knots_.back().variance);
    return is_clear ? std::optional(LevelChange{all_.files.back(), std::exp(jump)}) : std::nullopt;
  }

  // How many standard errors noise can make of a move with this variance, at any of so many places.
  double margin(double variance, double direction, std::size_t places) const {
    const double error = error_per_place(rule_.cases_in_suite, places);
    // Cornish and Fisher's term: in skewed noise, the mean of a few values strays far to one side.
    const double lean =
        std::max({0.0, (direction > 0 ? skewness_ : -skewness_) * std::sqrt(variance),
                  worsening_skewness()});
    const double normal = normal_quantile(1 - error);
    return std::max(student_quantile(1 - error, freedom_),
                    normal + lean * (normal * normal - 1) / 6);
  }

  // Positive where runs get worse suddenly, and recover slowly.
  double worsening_skewness() const {
    return rule_.lower_is_better ? jump_skewness_ : -jump_skewness_;
  }

  double margin_between(std::size_t from, std::size_t to) const {
    const Knot &before = knots_[from], &after = knots_[to];
    const double direction = after.variance >= before.variance ? rise(from, to) : -rise(from, to);
    return margin(std::max(before.variance, after.variance), direction,
                  places_for_a_step(kept_.size()));
  }

  bool stands_out(std::size_t from, std::size_t to) const {
    const double move = std::abs(rise(from, to));
    return move > std::log1p(rule_.threshold) &&
           move > margin_between(from, to) * deviation_ *
                      std::sqrt(knots_[from].variance + knots_[to].variance);
  }

  // A test of likelihoods: the fit as it is, against one that leaves this move to drift.
  bool exceeds_drift(std::size_t from, std::size_t to) const {
    const std::size_t first = pieces_[from / 2].begin, last = pieces_[to / 2].end;
    std::vector<double> move;
    for (std::size_t i = first; i < last; ++i) {
      const std::size_t place = std::clamp(i, knots_[from].place, knots_[to].place);
      move.push_back(kept_.logs[place] - residuals_[place]);
    }
    const std::size_t begin = first - std::min(first, drift_reach);
    const std::size_t end = std::min(last + drift_reach, kept_.size());
    std::vector<double> around(residuals_.data() + begin, residuals_.data() + end);
    const double with_move = variance_beyond_drift(around) + noise_.least * noise_.least;
    const double centre = mean(move);
    for (std::size_t i = first; i < last; ++i) around[i - begin] += move[i - first] - centre;

    const double freedom =
        freedom_ * static_cast<double>(end - begin) / static_cast<double>(kept_.size());
    const double error = error_per_place(rule_.cases_in_suite, places_for_a_step(kept_.size()));
    return freedom * std::log(variance_beyond_drift(around) / with_move) >
           std::pow(normal_quantile(1 - error), 2);
  }

  bool matters(std::size_t from, std::size_t to) const {
    return stands_out(from, to) &&
           (std::abs(rise(from, to)) > noise_.most_drift() || exceeds_drift(from, to));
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
      add(from, peak, kept_.files[knots_[from].place + (starts_slope ? 0 : 1)],
          kept_.files[knots_[peak].place]);
      low = high = knot = peak;
    }
  }

  const LogSeries& all_;
  LogSeries kept_;
  const HistoryRule& rule_;
  SeriesNoise noise_;
  std::vector<FittedPiece> pieces_;
  std::vector<double> residuals_;
  double skewness_, jump_skewness_, freedom_ = 0, deviation_ = 0;  // of the residuals
  std::vector<Knot> knots_;                                        // two per piece
  std::vector<Move> moves_;
};

// Zero has no logarithm, so it stands this far below the least of the other values.
constexpr double zero_factor = 1e6;

LogSeries logs_of(const CaseHistory& series) {
  double least = HUGE_VAL;
  for (const std::optional<double>& value : series.values) {
    if (value > 0.0) least = std::min(least, *value);
  }
  LogSeries all;
  for (std::size_t file = 0; file < series.values.size() && std::isfinite(least); ++file) {
    const double value = series.values[file].value_or(HUGE_VAL);
    if (std::isfinite(value)) all.add(file, std::log(value > 0 ? value : least / zero_factor));
  }
  return all;
}

void restore_zero(LevelChange& change, const CaseHistory& series) {
  if (std::ranges::none_of(series.values, [](auto value) { return value && *value <= 0; })) return;
  if (change.ratio > std::sqrt(zero_factor)) change.ratio = HUGE_VAL;
  if (change.ratio < 1 / std::sqrt(zero_factor)) change.ratio = 0;
}

// The latest runs, where each is too bad to pass beyond all that the runs before them show of the
// machine: their worst value, and their spread.
std::optional<LevelChange> unresolved_jump(const LogSeries& all, const CaseHistory& series,
                                           const HistoryRule& rule) {
  constexpr std::size_t most_earlier_runs = 30;
  constexpr double usual_deviations = 3;
  const double sign = rule.lower_is_better ? 1 : -1;
  const std::size_t level_start =
      series.changes.empty() ? 0
                             : series.changes.back().until.value_or(series.changes.back().index);
  std::vector<double> earlier;
  for (std::size_t i = all.size() - std::min(all.size(), most_earlier_runs); i < all.size(); ++i) {
    if (all.files[i] >= level_start) earlier.push_back(sign * all.logs[i]);
  }
  double least_of_latest = HUGE_VAL;
  for (std::size_t first = all.size() - 1;
       earlier.size() > 1 && all.files[first] + recent_runs >= series.values.size(); --first) {
    least_of_latest = std::min(least_of_latest, earlier.back());
    earlier.pop_back();
    const double level = median(earlier);
    const double drift =
        std::max(std::ranges::max(earlier), level + usual_deviations * robust_deviation(earlier));
    if (is_too_bad_to_pass(std::exp(least_of_latest - drift), rule.threshold)) {
      return LevelChange{all.files[first], std::exp(all.logs.back() - sign * level)};
    }
  }
  return std::nullopt;
}

void find_moves(const LogSeries& all, CaseHistory& series, const HistoryRule& rule) {
  const double least_noise =
      std::max(least_noise_per_threshold * rule.threshold, least_noise_of_all);
  const SeriesNoise noise{std::max(noise_of_neighbours(all.logs), least_noise), least_noise};
  LogSeries kept =
      without_outliers(all, std::max(outlier_deviations * noise.measured, rule.threshold / 2));
  if (kept.size() >= fewest_values) {
    ChangeFinder(all, std::move(kept), rule, noise).find(series);
    return;
  }
  // So few values do not show their noise.
  const double ratio =
      std::exp(all.logs.back() - median(std::span(all.logs).first(all.size() - 1)));
  if (std::max(ratio, 1 / ratio) > std::max(most_usual_drift, 1 + rule.threshold)) {
    series.unconfirmed = {all.files.back(), ratio};
  }
}

}  // namespace

void find_changes(CaseHistory& series, const HistoryRule& rule) {
  const LogSeries all = logs_of(series);
  if (all.size() < 2) return;
  find_moves(all, series, rule);
  if (const auto jump = unresolved_jump(all, series, rule); jump && !series.recent_slowdown) {
    series.unconfirmed = jump;
    series.unresolved = true;
  }
  for (LevelChange& change : series.changes) restore_zero(change, series);
  if (series.unconfirmed) restore_zero(*series.unconfirmed, series);
}

}  // namespace slowdiff
