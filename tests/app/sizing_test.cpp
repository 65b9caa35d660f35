#include "app/engine/sizing.hpp"

#include <doctest/doctest.h>

#include <cmath>

namespace slowdiff {
namespace {

// A workload on a fake clock, whose n-th call takes cost(n) seconds.
struct FakeWorkload {
  std::function<double(double)> cost;
  bool can_batch = true;
  double now = 0;
  std::uint64_t calls_made = 0;
  std::function<double(int)> untimed = [](int) { return 0.0; };  // in the n-th request
  int requests = 0;

  SampleSource source() {
    const auto take = [this](std::uint64_t calls, std::uint64_t count, double seconds) {
      std::vector<Sample> samples;
      const double end = now + seconds;
      now += untimed(requests++);
      do {
        const double each = cost(static_cast<double>(calls_made));
        samples.push_back({.wall = each, .cpu = each, .own_cpu = each});
        calls_made += calls;
        now += each * static_cast<double>(calls);
      } while (samples.size() < count && now < end);
      return samples;
    };
    return {take, [this] { return now; }, can_batch};
  }
};

TEST_CASE("the first call is kept apart") {
  FakeWorkload workload{[](double n) { return n == 0 ? 0.05 : 0.002; }};
  const Sampled sampled = sample_process(workload.source(), {}, 0.4);
  CHECK(sampled.first_call.wall == 0.05);
  CHECK(sampled.settled);
  for (const Sample& sample : sampled.samples) CHECK(sample.wall == 0.002);
  CHECK(workload.now == doctest::Approx(0.4).epsilon(0.05));
}

TEST_CASE("short calls are batched, and commands are not") {
  FakeWorkload quick{[](double) { return 1e-9; }};
  CHECK(sample_process(quick.source(), {}, 0.1).calls_per_sample >= 1'000'000);
  FakeWorkload command{[](double) { return 1e-4; }, false};
  CHECK(sample_process(command.source(), {}, 0.1).calls_per_sample == 1);
}

TEST_CASE("a batch is sized by the warm calls, however slow the first ones were") {
  for (const double slow_calls : {1, 2, 30}) {
    FakeWorkload workload{[=](double n) { return n < slow_calls ? 0.05 / slow_calls : 1e-7; }};
    const Sampled sampled = sample_process(workload.source(), {}, 0.1);
    CHECK(sampled.calls_per_sample >= 2500);
    CHECK(sampled.samples.front().wall == 1e-7);
  }
}

TEST_CASE("a costly reset keeps a batch short, and a late reply does not") {
  const auto batch = [](std::function<double(int)> untimed) {
    FakeWorkload workload{.cost = [](double) { return 1e-7; }, .untimed = std::move(untimed)};
    return sample_process(workload.source(), {}, 0.02).calls_per_sample;
  };
  CHECK(batch([](int) { return 0.004; }) == 1);
  for (const int late : {1, 2, 3}) {
    CHECK(batch([&](int n) { return n == late || n == late + 1 ? 0.004 : 0; }) >= 2500);
  }
}

TEST_CASE("warm-up outlasts a decline") {
  FakeWorkload workload{[](double n) { return 0.001 * (1 + 3 * std::exp(-n / 10)); }, false};
  const Sampled sampled = sample_process(workload.source(), {}, 0.4);
  CHECK(sampled.settled);
  CHECK(sampled.samples.front().wall < 0.00103);
}

TEST_CASE("a slow plateau is moved to the warm-up in hindsight") {
  FakeWorkload workload{[](double n) { return n < 40 ? 0.005 : 0.001; }, false};
  const Sampled sampled = sample_process(workload.source(), {}, 0.4);
  CHECK(sampled.warmup_calls == 39);
  CHECK(sampled.samples.front().wall == 0.001);
}

TEST_CASE("times that never settle are marked") {
  FakeWorkload workload{[](double n) { return 0.1 / std::sqrt(n + 1); }, false};
  CHECK_FALSE(sample_process(workload.source(), {}, 0.4).settled);
}

TEST_CASE("a slow call is not spent on warm-up") {
  FakeWorkload workload{[](double) { return 10.0; }};
  const Sampled sampled = sample_process(workload.source(), {}, 0.4);
  CHECK(workload.calls_made == 2);
  CHECK(sampled.samples.size() == 1);
}

TEST_CASE("a count or a time of warm-up is honoured") {
  for (const std::uint64_t calls : {0, 1, 7}) {
    FakeWorkload workload{[](double) { return 0.01; }, false};
    const Sampled sampled = sample_process(workload.source(), {.calls = calls}, 0.1);
    CHECK(sampled.warmup_calls == calls);
    CHECK(workload.calls_made == 1 + calls + sampled.samples.size());
  }
  FakeWorkload workload{[](double) { return 0.01; }, false};
  const auto calls = sample_process(workload.source(), {.seconds = 2.0}, 0.1).warmup_calls;
  CHECK((calls == 200 || calls == 201));
}

TEST_CASE("only waiting that the workload cannot have caused counts as preemption") {
  CHECK(preempted_seconds({.wall = 10, .cpu = 6, .own_cpu = 6, .run_queue = 4}) == 4);
  CHECK(preempted_seconds({.wall = 10, .cpu = 10, .own_cpu = 6, .run_queue = 4}) == 0);
  CHECK(preempted_seconds({.wall = 10, .cpu = 1, .own_cpu = 1, .run_queue = 0}) == 0);
  CHECK(preempted_seconds({.wall = 10, .cpu = 8, .own_cpu = 8, .run_queue = 5}) == 2);
}

}  // namespace
}  // namespace slowdiff
