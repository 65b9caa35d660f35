#include "app/engine/sizing.hpp"

#include <algorithm>
#include <cmath>

#include "reports/compare/policy.hpp"
#include "reports/stats/descriptive.hpp"

namespace slowdiff {
namespace {

// Bounds a request, so that progress is shown and a time-out stays near the limit asked for.
constexpr double longest_request_seconds = 0.25;
constexpr double longest_delay_seconds = 0.05;  // of a reply, by a busy machine
constexpr std::size_t most_samples = 2000;
constexpr std::uint64_t most_calls_per_sample = 1'000'000'000;

std::vector<double> undisturbed_times(const std::vector<Sample>& samples) {
  std::vector<double> times;
  times.reserve(samples.size());
  for (const Sample& sample : samples) times.push_back(sample.wall - preempted_seconds(sample));
  return times;
}

bool has_stopped_falling(const std::vector<Sample>& earlier, const std::vector<Sample>& later) {
  const auto times = undisturbed_times(later);
  const double noise = robust_deviation(times) / std::sqrt(static_cast<double>(times.size()));
  const double tolerance = times.size() < 3 ? 1.05 : 1.02;
  return median(undisturbed_times(earlier)) <= median(times) * tolerance + noise;
}

class Warmer {
 public:
  Warmer(const SampleSource& source, double seconds, const Sample& latest, Sampled so_far)
      : source_(source), seconds_(seconds), latest_{latest}, result_(std::move(so_far)) {}

  Sampled resize() {
    size_batch();
    return result_;
  }

  Sampled run(const Warmup& rule) {
    if (rule.calls) {
      make_calls(*rule.calls);
      // Sizing the batch is no part of the count that was asked for.
      size_batch();
      result_.warmup_calls = *rule.calls;
      return result_;
    }
    size_batch();
    if (rule.seconds) {
      for (const double end = source_.now() + *rule.seconds; source_.now() < end;) {
        take_window(most_samples, std::min(end - source_.now(), *rule.seconds / 4));
      }
    } else {
      wait_until_settled();
    }
    batch_by_warm_calls(source_, seconds_, latest_.back(), result_);
    return result_;
  }

 private:
  void take_window(std::uint64_t count, double seconds) {
    auto window =
        source_.take(result_.calls_per_sample, count, std::min(seconds, longest_request_seconds));
    result_.warmup_calls += window.size() * result_.calls_per_sample;
    result_.settled = has_stopped_falling(latest_, window);
    latest_ = std::move(window);
  }

  void make_calls(std::uint64_t calls) {
    while (result_.warmup_calls < calls) {
      const std::uint64_t left = calls - result_.warmup_calls;
      take_window(std::min<std::uint64_t>((left + 1) / 2, most_samples), longest_request_seconds);
    }
  }

  // Batches calls until a sample dwarfs the cost of reading the clocks.
  void size_batch() {
    const double target = std::clamp(seconds_ / 50, 250e-6, 5e-3);
    std::uint64_t& calls = result_.calls_per_sample;
    result_.sized_by_seconds = undisturbed_times(latest_).back();
    if (!source_.can_batch || latest_.back().wall > seconds_ / 4) return;
    double growth = 1;
    int slow_replies = 0;
    while (calls < most_calls_per_sample) {
      calls = std::min(static_cast<std::uint64_t>(std::ceil(static_cast<double>(calls) * growth)),
                       most_calls_per_sample);
      const double start = source_.now();
      take_window(1, 0);
      result_.sized_by_seconds = undisturbed_times(latest_)[0];
      const double timed = result_.sized_by_seconds * static_cast<double>(calls);
      if (timed >= 0.7 * target) return;
      // A costly reset counts too, or one sample could use up the budget.
      const double reply = source_.now() - start - latest_[0].run_queue;
      const double spent = std::max(timed, reply / 8);
      if (spent < 0.7 * target) {
        slow_replies = 0;
        growth = std::min(target / std::max(spent, 1e-9), 30.0);
        continue;
      }
      // A reset slows every reply, and a busy machine only some.
      if (++slow_replies == 3 || reply > longest_delay_seconds) return;
      growth = 1;
    }
  }

  // Each window is twice as long as the last, so that a slow decline shows too.
  void wait_until_settled() {
    const double start = source_.now();
    for (std::uint64_t count = 1, windows = 1;; count *= 2, ++windows) {
      const double window_start = source_.now();
      take_window(std::min<std::uint64_t>(count, most_samples), seconds_ / 3);
      const double spent = source_.now() - start;
      const bool done = result_.settled && (spent >= seconds_ / 10 || count >= most_samples);
      if (!done && (windows < 3 || spent < 1.5 * seconds_)) continue;
      if (source_.now() - window_start >= seconds_ / 2) {
        result_.warmup_calls -= latest_.size() * result_.calls_per_sample;
        result_.samples = latest_;
      }
      return;
    }
  }

  const SampleSource& source_;
  double seconds_;
  std::vector<Sample> latest_;
  Sampled result_;
};

// A workload can stay slow for a while and then step down, as when a JIT compiler steps in. Such a
// plateau looks settled from the inside, and is told by hindsight.
void move_slow_start_to_warmup(Sampled& sampled) {
  const auto times = undisturbed_times(sampled.samples);
  const std::size_t tail = times.size() / 3;
  if (tail < 4) return;
  const double limit = 1.25 * quantile(std::span(times).last(tail), 0.75);
  const auto slow = std::find_if(times.begin(), times.end(), [&](double t) { return t <= limit; }) -
                    times.begin();
  if (slow < 3) return;
  sampled.samples.erase(sampled.samples.begin(), sampled.samples.begin() + slow);
  sampled.warmup_calls += static_cast<std::uint64_t>(slow) * sampled.calls_per_sample;
}

}  // namespace

double preempted_seconds(const Sample& sample) {
  const double own_rivals = std::max(0.0, sample.cpu - sample.own_cpu);
  const double off_cpu = sample.wall - sample.own_cpu;
  return std::max(0.0, std::min(sample.run_queue - own_rivals, off_cpu));
}

bool works_on_one_thread(const Sample& total) {
  // Clocks disagree a little about one thread's CPU time.
  constexpr double most_cpu_of_other_threads = 0.05;
  return total.cpu - total.own_cpu <= most_cpu_of_other_threads * total.cpu;
}

Sampled warm_up(const SampleSource& source, const Warmup& rule, double seconds) {
  const Sample first_call = source.take(1, 1, 0).front();
  // A process keeps nothing, so one run of a command has warmed nearly all that another would.
  if (!source.can_batch && first_call.wall >= policy::slow_command_seconds && !rule.calls &&
      !rule.seconds) {
    return {.first_call = first_call, .settled = true};
  }
  return Warmer(source, seconds, first_call, {.first_call = first_call}).run(rule);
}

bool batch_by_warm_calls(const SampleSource& source, double seconds, Sample latest,
                         Sampled& sampled) {
  constexpr double least_speed_up = 4;
  if (!source.can_batch || latest.wall * least_speed_up >= sampled.sized_by_seconds) return false;
  const std::uint64_t calls = sampled.calls_per_sample;
  sampled = Warmer(source, seconds, latest, std::move(sampled)).resize();
  if (sampled.calls_per_sample == calls) return false;
  sampled.warmup_calls += sampled.samples.size() * calls;
  sampled.samples.clear();
  return true;
}

Sampled sample_process(const SampleSource& source, const Warmup& rule, double seconds) {
  const bool automatic = !rule.calls && !rule.seconds;
  const double start = source.now();
  Sampled sampled = warm_up(source, rule, seconds);
  const double least = sampled.samples.empty() ? seconds / 2 : 0;
  double end = std::max(automatic ? start + seconds : source.now() + seconds, source.now() + least);
  while (sampled.samples.empty() || (source.now() < end && sampled.samples.size() < most_samples)) {
    const auto more = source.take(sampled.calls_per_sample, most_samples - sampled.samples.size(),
                                  std::min(end - source.now(), longest_request_seconds));
    sampled.samples.insert(sampled.samples.end(), more.begin(), more.end());
    if (batch_by_warm_calls(source, seconds, more.back(), sampled)) {
      end = std::max(end, source.now() + seconds / 2);
    }
  }
  if (automatic) move_slow_start_to_warmup(sampled);

  // Where warm-up could not tell, the samples themselves may.
  if (!sampled.settled && sampled.samples.size() >= 2) {
    const auto middle = sampled.samples.begin() + std::ssize(sampled.samples) / 2;
    sampled.settled =
        has_stopped_falling({sampled.samples.begin(), middle}, {middle, sampled.samples.end()});
  }
  return sampled;
}

}  // namespace slowdiff
