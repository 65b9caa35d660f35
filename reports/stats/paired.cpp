#include "reports/stats/paired.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "reports/stats/descriptive.hpp"

namespace slowdiff {
namespace {

// The log of the chance of exactly k heads in n tosses of a fair coin.
double log_binomial(double k, double n) {
  return std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1) - n * std::numbers::ln2;
}

// How many values at each end lie outside the interval of the median; absent if there is none.
std::optional<std::size_t> excluded_per_end(std::size_t count, double error, Looks looks) {
  const auto n = static_cast<double>(count);
  std::optional<std::size_t> excluded;
  double tail = 0;
  for (std::size_t k = 0; 2 * k + 1 < count; ++k) {
    const double chance = std::exp(log_binomial(static_cast<double>(k), n));
    tail += chance;
    // For any look: the likelihood ratio of a uniform mixture of coins to the fair one is
    // 1 / ((n + 1) chance). It is a martingale, so by Ville's inequality it ever reaches 1 / error
    // with probability `error` at most.
    if ((looks == Looks::once ? 2 * tail : (n + 1) * chance) > error) break;
    excluded = k;
  }
  return excluded;
}

// The largest sum that symmetric terms with this sum of squares reach by chance.
double chance_sum(double squares, double error, Looks looks) {
  if (looks == Looks::once) return normal_quantile(1 - error / 2) * std::sqrt(squares);
  // Robbins's normal mixture. The constant sets where it is tightest: at some tens of pairs that
  // differ by a few percent.
  constexpr double prior = 0.01;
  return std::sqrt((squares + prior) * std::log((squares + prior) / (prior * error * error)));
}

// Each pair's means in units of its faster side, so that a spell in which the whole machine is slow
// weighs no more than any other. The most lopsided 2% are drawn in to the rest, or one stall of the
// machine would drown a hundred slow runs. Both steps treat the two sides alike.
std::vector<Pair> levelled(std::span<const Pair> pairs) {
  std::vector<double> ratios;
  ratios.reserve(pairs.size());
  for (const Pair& pair : pairs) ratios.push_back(pair.head_mean / pair.base_mean);
  const double usual = median(ratios);
  std::vector<double> gaps;
  gaps.reserve(pairs.size());
  for (const double ratio : ratios) gaps.push_back(std::max(ratio / usual, usual / ratio));
  const auto widest = gaps.end() - 1 - 2 * (std::ssize(gaps) / 100);
  std::nth_element(gaps.begin(), widest, gaps.end());

  std::vector<Pair> result;
  result.reserve(pairs.size());
  for (const double ratio : ratios) {
    result.push_back({.base_mean = std::clamp(usual / ratio, 1.0, *widest),
                      .head_mean = usual * std::clamp(ratio / usual, 1.0, *widest)});
  }
  return result;
}

}  // namespace

RatioEstimate typical_ratio(std::span<const Pair> pairs, double error, Looks looks) {
  std::vector<double> ratios;
  ratios.reserve(pairs.size());
  for (const Pair& pair : pairs) ratios.push_back(pair.head / pair.base);
  std::sort(ratios.begin(), ratios.end());

  const std::size_t count = ratios.size();
  RatioEstimate estimate{std::sqrt(ratios[(count - 1) / 2] * ratios[count / 2])};
  if (const auto excluded = excluded_per_end(count, error, looks)) {
    estimate.interval = {ratios[*excluded], ratios[count - 1 - *excluded]};
  }
  return estimate;
}

RatioEstimate steady_ratio(std::span<const Pair> pairs, double error, double least_deviation) {
  std::vector<double> logs;
  logs.reserve(pairs.size());
  for (const Pair& pair : pairs) logs.push_back(std::log(pair.head / pair.base));
  const auto count = static_cast<double>(logs.size());
  const double ratio = std::exp(mean(logs));
  const double reach =
      std::exp(student_quantile(1 - error / 2, count - 1) *
               std::max(standard_deviation(logs), least_deviation) / std::sqrt(count));
  return {ratio, Interval{ratio / reach, ratio * reach}};
}

RatioEstimate mean_ratio(std::span<const Pair> pairs, double error, Looks looks) {
  double base = 0, head = 0, base_squares = 0, head_squares = 0, products = 0;
  for (const Pair& pair : levelled(pairs)) {
    base += pair.base_mean;
    head += pair.head_mean;
    base_squares += pair.base_mean * pair.base_mean;
    head_squares += pair.head_mean * pair.head_mean;
    products += pair.base_mean * pair.head_mean;
  }
  RatioEstimate estimate{head / base};

  // Tests that the differences head - ratio * base, in units of the mean head, sum to nothing.
  const double unit = head / static_cast<double>(pairs.size());
  const auto is_rejected = [&](double ratio) {
    const double squares = head_squares - 2 * ratio * products + ratio * ratio * base_squares;
    return std::abs(head - ratio * base) / unit >
           chance_sum(std::max(squares, 0.0) / (unit * unit), error, looks);
  };
  const auto edge_toward = [&](double rejected) -> std::optional<double> {
    if (!is_rejected(rejected)) return std::nullopt;
    double accepted = estimate.ratio;
    for (int step = 0; step < 24; ++step) {
      const double middle = std::sqrt(accepted * rejected);
      (is_rejected(middle) ? rejected : accepted) = middle;
    }
    return rejected;
  };
  const auto low = edge_toward(estimate.ratio / 3);
  const auto high = edge_toward(estimate.ratio * 3);
  if (low && high) estimate.interval = {*low, *high};
  return estimate;
}

double total_ratio(std::span<const Pair> pairs) {
  double base = 0, head = 0;
  for (const Pair& pair : pairs) {
    base += pair.base_mean;
    head += pair.head_mean;
  }
  return head / base;
}

std::size_t pairs_for_interval(double error) {
  return static_cast<std::size_t>(std::ceil(std::log2(2 / error)));
}

}  // namespace slowdiff
