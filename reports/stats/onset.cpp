#include "reports/stats/onset.hpp"

#include <algorithm>
#include <cmath>

#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t fewest_level_points = 5;
// Neighbours share their noise, so more of them say little more.
constexpr std::size_t most_independent_points = 30;
// Nothing cancels the machine's own drift in a series that has no partner.
constexpr double least_unpaired_factor = 1.25;
constexpr std::size_t most_course_points = 300;

std::vector<double> without_spikes(std::span<const double> values) {
  std::vector<double> smooth;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t first = std::min(i - std::min<std::size_t>(i, 2), values.size() - 5);
    smooth.push_back(median(values.subspan(first, 5)));
  }
  return smooth;
}

// By least squares, among the series that are level up to a point, and then step up or climb.
std::optional<Onset> best_rise(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  const double centre = mean(values);
  std::optional<Onset> best;
  double most_explained = 0, step_product = 0, ramp_product = 0;
  for (std::size_t start = values.size(); start-- > 0;) {
    step_product += values[start] - centre;
    ramp_product += step_product;
    if (values.size() - start < fewest_level_points) continue;
    const auto consider = [&](double product, double sum, double squares, bool creeps) {
      const double explained = product * product / (squares - sum * sum / count);
      if (product <= 0 || explained <= most_explained) return;
      most_explained = explained;
      best = {.start = start, .creeps = creeps};
    };
    const auto risen = static_cast<double>(values.size() - start);
    if (start >= fewest_level_points) consider(step_product, risen, risen, false);
    const double ramp = risen * (risen + 1) / 2;
    consider(ramp_product, ramp, ramp * (2 * risen + 1) / 3, true);
  }
  return best;
}

double relative_deviation(std::span<const double> values) {
  return robust_deviation(values) / median(values);
}

double median_error(double deviation, std::size_t count) {
  return 1.25 * deviation /
         std::sqrt(static_cast<double>(std::min(count, most_independent_points)));
}

}  // namespace

double log_median_error(std::span<const double> values) {
  return median_error(relative_deviation(values), values.size());
}

std::optional<Onset> find_onset(std::span<const double> values, double least_factor,
                                double least_z) {
  if (values.size() < fewest_onset_points || std::ranges::min(values) <= 0) return std::nullopt;
  std::vector<double> smooth = without_spikes(values);
  // A cold start is levelled, or it would hide a smaller rise.
  const double warm = median(values.first(values.size() / 4));
  for (auto cold = smooth.begin(); cold != smooth.end() && *cold > warm; ++cold) *cold = warm;
  // So is a run of stalls, which would pull the fit towards itself.
  const double top = std::max(quantile(smooth, 0.95), smooth.back());
  for (double& value : smooth) value = std::min(value, top);
  std::optional<Onset> onset = best_rise(smooth);
  if (!onset) return std::nullopt;

  const std::size_t edge = std::max(fewest_level_points, (values.size() - onset->start) / 5);
  onset->late = onset->creeps ? values.size() - edge : onset->start;
  onset->early = onset->creeps ? std::max(onset->start, edge) : onset->start;
  const auto early = values.first(onset->early), late = values.subspan(onset->late);
  onset->before = median(early);
  onset->after = median(late);
  const double rise = std::log(onset->after / onset->before);
  const bool lasts = median(values.last(edge)) > std::sqrt(onset->before * onset->after);
  // A few points can lie close together by chance.
  const double deviation = std::max(relative_deviation(early), relative_deviation(late));
  const double error =
      std::hypot(median_error(deviation, early.size()), median_error(deviation, late.size()));
  if (!lasts || rise <= std::max(std::log(least_factor), least_z * error)) return {};
  return onset;
}

Course course_of(const ProcessRun& process, const Metric& metric) {
  Course course{.seconds = undisturbed_samples_of(process, metric)};
  const std::uint64_t first = process.warmup_calls.value_or(0) + (process.first_call ? 1 : 0);
  for (std::size_t i = 0; i < course.seconds.size(); ++i) {
    course.steps.push_back(static_cast<double>(first + i * process.calls_per_sample.value_or(1)));
  }
  return course;
}

Course thinned(const Course& course) {
  const std::size_t count = course.seconds.size(), group = 1 + count / most_course_points;
  Course thin;
  for (std::size_t i = 0; i < count; i += group) {
    thin.steps.push_back(course.steps[i]);
    thin.seconds.push_back(mean(std::span(course.seconds).subspan(i, std::min(group, count - i))));
  }
  return thin;
}

CaseCourse course_of(const Case& measured, const Metric& metric) {
  std::span processes = measured.processes;
  const bool is_trace = processes.size() == 1 && measured.gpu && !processes[0].calls_per_sample;
  const bool is_of_steps = is_trace || (!measured.steps.empty() && !processes.empty());
  if (is_of_steps) processes = processes.first(1);  // the one that ran to its end
  const std::size_t count = processes.size();
  // In any other lone process, a rise is as likely the machine's doing.
  if (!metric.is_clock() || (count < 3 && !is_of_steps)) return {};
  CaseCourse level;
  std::vector<CaseCourse> risen;
  for (const ProcessRun& process : processes) {
    if ((process.*metric.traits.times).size() < fewest_onset_points) continue;
    CaseCourse one{.course = course_of(process, metric), .is_of_steps = is_of_steps};
    one.onset = find_onset(one.course.seconds, least_unpaired_factor);
    (one.onset ? risen.emplace_back() : level) = std::move(one);
  }
  if (3 * risen.size() < 2 * count) return level;
  const auto middle = risen.begin() + std::ssize(risen) / 2;
  std::ranges::nth_element(
      risen, middle, {}, [](const CaseCourse& one) { return one.course.steps[one.onset->start]; });
  return *middle;
}

}  // namespace slowdiff
