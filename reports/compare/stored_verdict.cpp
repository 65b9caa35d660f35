#include "reports/compare/stored_verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "reports/compare/load.hpp"
#include "reports/compare/policy.hpp"
#include "reports/compare/slow_runs.hpp"
#include "reports/compare/verdict.hpp"
#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"
#include "reports/stats/unpaired.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

constexpr double widest_radius = 20;  // on a log scale; it keeps an interval finite
constexpr double least_noted_widening = 0.02;

// A machine that stalls a process also shares its core, which moves the median by up to 2x.
// `stretch` is the mean of the samples over that of the unstalled ones.
double doubt_from_stalls(double stretch) {
  constexpr double usual_stretch = 1.1, most_doubt = 0.35;
  return std::min(most_doubt, std::log(std::max(1.0, stretch / usual_stretch)));
}

constexpr const char* stalled_reason = "a side is one process on a busy machine";

// One side's data for one statistic.
struct Side {
  double centre = 0;
  std::size_t sample_count = 0;
  Level level;
  double doubt = 0;
  const char* doubt_reason = nullptr;
  // One for each process, or none. Rates are turned over, so that they too rise with a reference.
  std::vector<Observation> observations;
  double likely_sensitivity = 1;
};

// Work that mostly waits may follow the reference through a server, but a few samples that seem to
// are more likely chance.
double likely_sensitivity_of(const Case& measured, double wall) {
  constexpr double least = 0.2;
  if (measured.own_clock) return least;
  const std::vector<double> cpu = samples_of(measured, "cpu");
  return cpu.empty() ? 1 : std::clamp(2 * mean(cpu) / wall, least, 1.0);
}

Side side_from_summary(const Case& measured, const Metric& metric) {
  const auto found = measured.summaries.find(metric.name);
  static const SampleSummary nothing;
  const SampleSummary& summary = found != measured.summaries.end() ? found->second : nothing;
  Side side{.centre = estimate(measured, metric)->median,
            .doubt = policy::lone_sample_doubt,
            .doubt_reason = "only summaries were stored"};
  std::optional<double> deviation = summary.stddev;
  if (summary.lower_quartile && summary.upper_quartile) {
    deviation = (*summary.upper_quartile - *summary.lower_quartile) / 1.349;
  }
  if (!deviation || summary.count == 1 || side.centre <= 0) return side;
  const auto count = static_cast<double>(
      std::clamp<std::size_t>(summary.count.value_or(3), 2, policy::most_units_of_one_process));
  side.level = {
      .error = 1.25 * std::min(std::abs(*deviation) / side.centre, 2.0) / std::sqrt(count),
      .freedom = std::max(count - 1, 4.0)};
  side.doubt = policy::summary_doubt;
  // Stalls are far slower than any usual sample; a spread of the work itself is not.
  const bool has_stalls = summary.mean && summary.upper_quartile && summary.max &&
                          *summary.upper_quartile > 0 &&
                          *summary.max > 20 * *summary.upper_quartile;
  const double stalled = has_stalls ? doubt_from_stalls(*summary.mean / side.centre) : 0;
  if (stalled > side.doubt) {
    side.doubt = stalled;
    side.doubt_reason = stalled_reason;
  }
  return side;
}

double reference_of(const ProcessRun& process, const char* kind) {
  const auto found = process.references.find(kind);
  return found != process.references.end() ? found->second : 0;
}

// A long run of samples from one process is judged by its stretches, which show how it drifted.
std::vector<double> stretches_of(std::vector<double> samples, bool by_mean, Side& side) {
  const double with_stalls = mean(samples), longest = quantile(samples, 1 - policy::stall_share);
  for (double& sample : samples) sample = std::min(sample, longest);
  side.doubt = doubt_from_stalls(with_stalls / mean(samples));
  if (side.doubt > 0) side.doubt_reason = stalled_reason;
  if (by_mean) side.centre = mean(samples);
  std::vector<double> centres;
  for (std::size_t i = 0; i < policy::stretches_of_one_process; ++i) {
    const auto edge = [&](std::size_t at) {
      return at * samples.size() / policy::stretches_of_one_process;
    };
    const auto stretch = std::span(samples).subspan(edge(i), edge(i + 1) - edge(i));
    centres.push_back(by_mean ? mean(stretch) : median(stretch));
  }
  return centres;
}

struct Statistic {
  bool by_mean = false;
  bool undisturbed = false;  // less the time that other programs took
};

Side side_of(const Case& measured, const Metric& metric, Statistic statistic) {
  const bool by_mean = statistic.by_mean;
  const auto centre_of = by_mean ? mean : median;
  const bool follows_cpu = metric.depends_on_speed() && !metric.is_gpus_clock();
  Side side;
  std::vector<double> all, units;
  for (const ProcessRun& process : measured.processes) {
    const auto samples = statistic.undisturbed ? undisturbed_samples_of(process, metric)
                                               : samples_of(process, metric);
    if (samples.empty()) continue;
    all.insert(all.end(), samples.begin(), samples.end());
    const double unit = units.emplace_back(centre_of(samples));
    const double compute = reference_of(process, "compute");
    if (!follows_cpu || unit <= 0 || compute <= 0) continue;
    side.observations.push_back(
        {std::log(metric.lower_is_better ? unit : 1 / unit), std::log(compute)});
  }
  if (all.empty()) return side_from_summary(measured, metric);
  side.centre = centre_of(all);
  side.sample_count = all.size();
  if (side.observations.size() != units.size() || units.size() < 3) side.observations.clear();
  if (!side.observations.empty() && metric.is(Metric::Kind::wall)) {
    side.likely_sensitivity = likely_sensitivity_of(measured, side.centre);
  }

  // Processes are the unit of replication; with too few, only the samples are left to go by.
  const bool by_process = units.size() >= 3;
  if (!by_process) units = std::move(all);
  if (!by_process && units.size() > policy::most_units_of_one_process && side.centre > 0) {
    units = stretches_of(std::move(units), by_mean, side);
  }
  if (units.size() == 1 || side.centre <= 0) {
    side.doubt = policy::lone_sample_doubt;
    side.doubt_reason = "only one sample was stored";
    return side;
  }
  for (double& unit : units) unit = std::log(std::max(unit, side.centre * 1e-3));
  side.level = by_mean ? mean_level(units) : trimmed_level(units);
  // Student's bound for so few is looser than the allowance for one sample alone.
  if (!by_process && units.size() <= 3) {
    side.doubt = std::max(std::exchange(side.level.error, 0), policy::lone_sample_doubt / 2);
    side.doubt_reason = "only two or three samples were stored";
  }
  return side;
}

// How far an interval's ends were moved, on a log scale.
struct WideningStep {
  Widening why;
  double low = 0, high = 0;
};

struct StoredDiff : CaseDiff {
  std::vector<WideningStep> widenings;
  // How far the machine could have moved the ratio up and down, beyond what the interval holds.
  double unsteady_up = 0, unsteady_down = 0;
};

// The machine's doing, and measured.
bool is_drift(Widening why) {
  return why == Widening::compute_shift || why == Widening::emptied_caches || why == Widening::load;
}

void reach(StoredDiff& diff, Widening why, Interval ends, const StoredRule& rule) {
  if (why != rule.left_out) {
    const Interval old = *diff.interval;
    diff.interval = {std::min(old.low, ends.low), std::max(old.high, ends.high)};
    diff.widenings.push_back(
        {why, std::log(old.low / diff.interval->low), std::log(diff.interval->high / old.high)});
  }
  diff.resolution = resolution_of(*diff.interval);
  diff.verdict =
      verdict_of(*diff.ratio, diff.interval, {rule.threshold, rule.metric.lower_is_better});
}

void widen(StoredDiff& diff, const WideningStep& step, const StoredRule& rule) {
  reach(diff, step.why,
        {diff.interval->low / std::exp(step.low), diff.interval->high * std::exp(step.high)}, rule);
}

// Of the two reports' own figures, with nothing corrected or set aside.
std::optional<double> stopwatch_ratio(const Case& base, const Case& head, const Metric& metric,
                                      bool by_mean) {
  const auto centre_of = by_mean ? mean : median;
  const auto base_samples = samples_of(base, metric), head_samples = samples_of(head, metric);
  if (base_samples.empty() || head_samples.empty() || centre_of(base_samples) <= 0) return {};
  return centre_of(head_samples) / centre_of(base_samples);
}

// No interval vouches for the estimate here, so the stopwatch must bear it out.
bool is_too_bad_beyond_drift(const StoredDiff& diff, std::optional<double> stopwatch,
                             const StoredRule& rule) {
  double up = diff.unsteady_up, down = diff.unsteady_down;
  for (const WideningStep& step : diff.widenings) {
    if (is_drift(step.why)) up += step.low, down += step.high;
  }
  const auto is_too_bad = [&](double ratio) {
    const double change = std::log(ratio);
    const double drift = std::clamp(change, -down, up);
    return is_too_bad_to_pass(rule.metric.worsening(std::exp(change - drift)), rule.threshold);
  };
  return is_too_bad(*diff.ratio) && is_too_bad(stopwatch.value_or(*diff.ratio));
}

// How far the machine's speed moved between a run's own processes, on a log scale.
double unsteadiness(const Side& side) {
  std::vector<double> references;
  for (const Observation& one : side.observations) references.push_back(one.reference);
  return standard_deviation(references);
}

StoredDiff judge_sides(Side base, Side head, const StoredRule& rule) {
  const bool lower = rule.metric.lower_is_better;
  double change = std::log(head.centre / base.centre);
  double sensitivity = 0, shift = 0, unsteady = 0;
  if (!base.observations.empty() && !head.observations.empty()) {
    const double sign = lower ? 1 : -1;
    const AdjustedLevels levels =
        adjust_for_reference(base.observations, head.observations,
                             std::max(base.likely_sensitivity, head.likely_sensitivity));
    sensitivity = levels.sensitivity;
    base.level = levels.base;
    head.level = levels.head;
    change = sign * (levels.head.centre - levels.base.centre);
    shift = sign * policy::unseen_compute_share.at(sensitivity) * levels.reference_shift;
    unsteady = policy::unseen_compute_share.at(sensitivity) *
               std::max(unsteadiness(base), unsteadiness(head));
  }

  const double error = policy::stored_error / static_cast<double>(rule.cases_in_suite);
  const double ratio = std::exp(change);
  double radius = std::min(widest_radius, welch_radius(base.level, head.level, error));
  StoredDiff diff{{.base = base.centre,
                   .head = base.observations.empty() ? head.centre : base.centre * ratio,
                   .ratio = ratio,
                   .interval = Interval{std::exp(change - radius), std::exp(change + radius)},
                   .threshold = rule.threshold},
                  {},
                  unsteady,
                  unsteady};
  // Independent errors add in squares.
  const auto allow_for_deviation = [&](Widening why, double deviation) {
    if (why == rule.left_out) return;
    const double wider =
        std::min(widest_radius, std::hypot(radius, normal_quantile(1 - error / 2) * deviation));
    widen(diff, {why, wider - radius, wider - radius}, rule);
    radius = wider;
  };
  const double drift = rule.imported_drift.value_or(policy::own_drift.at(sensitivity));
  allow_for_deviation(Widening::assumed_drift, rule.metric.depends_on_speed() ? drift : 0);
  allow_for_deviation(Widening::thin_data, std::hypot(base.doubt, head.doubt));
  widen(diff, {Widening::compute_shift, std::max(0.0, shift), std::max(0.0, -shift)}, rule);
  if (const char* why = (base.doubt > head.doubt ? base : head).doubt_reason) {
    diff.notes.push_back(fmt::format("{}, so the interval is wider", why));
  }
  return diff;
}

CaseDiff judge_with_zero(double base, double head, const StoredRule& rule) {
  CaseDiff diff{.base = base, .head = head, .threshold = rule.threshold};
  diff.reason = fmt::format("the {}'s median is {:g}, so there is no ratio",
                            base <= 0 ? "base" : "head", base <= 0 ? base : head);
  const Metric& metric = rule.metric;
  if (base == head) {
    if (!metric.depends_on_speed()) diff.verdict = Verdict::same;
    return diff;
  }
  const bool is_worse = !metric.has_direction || (head > base) == metric.lower_is_better;
  const double change = std::abs(head - base);
  // A count of zero is a fact. A time of zero is a failure to measure.
  if (!metric.depends_on_speed() && change >= 1) {
    diff.verdict = is_worse ? Verdict::slower : Verdict::faster;
  } else if (is_worse) {
    const bool is_rare_event = !metric.is_clock() && !metric.is(Metric::Kind::other);
    diff.unresolved =
        !is_rare_event && is_too_bad_to_pass(1 + change / std::abs(base), rule.threshold);
  } else if (metric.is(Metric::Kind::wall)) {
    diff.suspect = true;
    diff.reason += "; check that the benchmark still does its work";
  }
  return diff;
}

// Two runs never repeat each other's samples and references to the last digit.
bool is_one_run(const Case& base, const Case& head, const Metric& metric) {
  const auto is_copy = [&](const ProcessRun& one, const ProcessRun& other) {
    return !one.references.empty() && one.references == other.references &&
           samples_of(one, metric) == samples_of(other, metric);
  };
  return !samples_of(base, metric).empty() &&
         std::equal(base.processes.begin(), base.processes.end(), head.processes.begin(),
                    head.processes.end(), is_copy);
}

// What other programs took is subtracted from both sides or from neither. Where it is, the interval
// still reaches the stopwatch's ratio; where it is not, it reaches as far as they could explain.
// CPU time has no waits to subtract, and pays only for the caches that they emptied.
StoredDiff allow_for_load(StoredDiff raw, const Case& base, const Case& head,
                          const StoredRule& rule, bool by_mean) {
  const Metric& metric = rule.metric;
  const bool follows_load =
      metric.is(Metric::Kind::wall) || metric.is(Metric::Kind::launch) || !metric.lower_is_better;
  const bool is_cpu = metric.is(Metric::Kind::cpu);
  if (!(follows_load || is_cpu) || base.processes.empty() || head.processes.empty() ||
      base.processes.front().references.empty() || head.processes.front().references.empty()) {
    return raw;
  }
  const Load base_load(base), head_load(head);
  const bool corrects =
      metric.is(Metric::Kind::wall) && base_load.is_accounted_for() && head_load.is_accounted_for();
  StoredDiff diff = corrects ? judge_sides(side_of(base, metric, {by_mean, true}),
                                           side_of(head, metric, {by_mean, true}), rule)
                             : raw;
  const double unwidened = *diff.resolution;
  if (corrects || is_cpu) {
    widen(diff,
          {Widening::emptied_caches, head_load.most_cache_stretch_over(base_load),
           base_load.most_cache_stretch_over(head_load)},
          rule);
    reach(diff, Widening::uncorrected_ratio, {*raw.ratio, *raw.ratio}, rule);
  } else {
    const auto base_cpu = estimate(base, "cpu"), head_cpu = estimate(head, "cpu");
    const bool has_cpu = base_cpu && head_cpu && base_cpu->median > 0 && head_cpu->median > 0;
    const double sign = metric.lower_is_better ? 1 : -1;
    const double beyond_cpu =
        sign * std::log(*raw.ratio) - (has_cpu ? std::log(head_cpu->median / base_cpu->median) : 0);
    const double of_head = head_load.most_stretch_over(base_load, beyond_cpu);
    const double of_base = base_load.most_stretch_over(head_load, -beyond_cpu);
    widen(diff, {Widening::load, sign > 0 ? of_head : of_base, sign > 0 ? of_base : of_head}, rule);
    (sign > 0 ? diff.unsteady_up : diff.unsteady_down) += std::min(of_base, base_load.most_gain());
    if (has_cpu && *diff.resolution > unwidened + least_noted_widening) {
      diff.notes.push_back(
          fmt::format("CPU time, which load moves far less, is {}; --metric cpu gates it",
                      format_change(head_cpu->median / base_cpu->median)));
    }
  }
  if (*diff.resolution > unwidened + least_noted_widening) {
    diff.notes.insert(
        diff.notes.begin(),
        "the runs may have met different load from other programs, so the interval is wider");
  }
  return diff;
}

// Whoever sets the two reports side by side must be able to see why the diff differs from them, and
// must never find it pointing the other way.
void answer_to_stopwatch(const Case& base, const Case& head, const StoredRule& rule,
                         StoredDiff& diff) {
  const auto stopwatch = stopwatch_ratio(base, head, rule.metric, diff.statistic == "mean");
  if (!stopwatch) return;
  const double raw = *stopwatch;
  const bool is_turned = is_change(diff.verdict) && (raw - 1) * (*diff.ratio - 1) <= 0;
  if (is_turned) reach(diff, Widening::stopwatch, {raw, raw}, rule);
  if (!is_turned && std::abs(std::log(raw / *diff.ratio)) < 0.1) return;
  diff.notes.push_back(fmt::format("{} before allowing for the machine's speed and other programs",
                                   format_change(raw)));
}

// How much longer than the median each run took, less what other programs took.
std::vector<double> losses_of(const Case& measured, const Metric& metric) {
  std::vector<double> losses;
  for (const ProcessRun& process : measured.processes) {
    std::ranges::copy(undisturbed_samples_of(process, metric), std::back_inserter(losses));
  }
  const double centre = median(losses);
  for (double& loss : losses) loss = metric.worsening(loss / centre) - 1;
  return losses;
}

}  // namespace

CaseDiff judge_stored(const Case& base, const Case& head, const StoredRule& rule) {
  const Side base_side = side_of(base, rule.metric, {});
  const Side head_side = side_of(head, rule.metric, {});
  if (base_side.centre <= 0 || head_side.centre <= 0) {
    return judge_with_zero(base_side.centre, head_side.centre, rule);
  }
  if (is_one_run(base, head, rule.metric)) {
    return {.verdict = Verdict::same,
            .base = base_side.centre,
            .head = base_side.centre,
            .ratio = 1.0,
            .interval = Interval{1, 1},
            .notes = {"both sides hold the same measurements"}};
  }
  StoredDiff diff =
      allow_for_load(judge_sides(base_side, head_side, rule), base, head, rule, false);
  diff.unresolved =
      is_too_bad_beyond_drift(diff, stopwatch_ratio(base, head, rule.metric, false), rule);

  const bool can_show_a_tail = std::min(base_side.sample_count, head_side.sample_count) >= 40;
  if (diff.verdict != Verdict::slower && can_show_a_tail) {
    StoredDiff by_mean = judge_sides(side_of(base, rule.metric, {.by_mean = true}),
                                     side_of(head, rule.metric, {.by_mean = true}), rule);
    by_mean = allow_for_load(std::move(by_mean), base, head, rule, true);
    // A stored mean also moves with bursts of noise, so it must clear the threshold wholly.
    const VerdictRule strictly{rule.threshold, rule.metric.lower_is_better, false};
    const bool is_slower =
        verdict_of(*by_mean.ratio, by_mean.interval, strictly) == Verdict::slower;
    by_mean.unresolved =
        !is_slower && !diff.unresolved &&
        is_too_bad_beyond_drift(by_mean, stopwatch_ratio(base, head, rule.metric, true), rule) &&
        slow_runs_recur(losses_of(head, rule.metric), losses_of(base, rule.metric));
    if (by_mean.unresolved) by_mean.verdict = Verdict::inconclusive;
    if (is_slower || by_mean.unresolved) {
      diff = std::move(by_mean);
      diff.statistic = "mean";
    }
  }
  if (!base_side.observations.empty()) answer_to_stopwatch(base, head, rule, diff);
  if (diff.verdict == Verdict::inconclusive) {
    diff.reason = inconclusive_reason(diff, rule.metric.lower_is_better);
  } else {
    diff.unresolved = false;
  }
  return diff;
}

double imported_drift(const std::vector<Match>& matches, const Metric& metric) {
  const auto centre_of = [&](const Case* measured) {
    if (measured == nullptr || measured->status != Status::ok) return 0.0;
    const auto found =
        metric.is(Metric::Kind::wall) ? measured->seconds : estimate(*measured, metric);
    return found ? found->median : 0.0;
  };
  std::vector<double> changes;
  for (const Match& match : matches) {
    const double base = centre_of(match.base);
    const double head = centre_of(match.head);
    if (base > 0 && head > 0) changes.push_back(std::abs(std::log(head / base)));
  }
  if (changes.size() < 20) return policy::most_imported_drift;
  // Twice what normal data would suggest, since a few cases always stray far more than the rest.
  return std::clamp(2 * quantile(changes, 0.8) / 1.28, policy::least_imported_drift,
                    policy::most_imported_drift);
}

}  // namespace slowdiff
