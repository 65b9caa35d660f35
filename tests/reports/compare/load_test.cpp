#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "reports/compare/compare.hpp"
#include "reports/stats/metric.hpp"

namespace slowdiff {
namespace {

enum class Work { main_thread, other_thread, asleep_in_child };

struct Recorder {
  Work work;
  std::mt19937 random{5};

  double jitter(double deviation) {
    return std::exp(std::normal_distribution(0.0, deviation)(random));
  }

  // On a busy machine, one rival takes half of each CPU.
  Report record(double seconds, bool busy) {
    Case measured{.id = "a"};
    for (int i = 0; i < 12; ++i) {
      const double cpu = (work == Work::asleep_in_child ? 0.001 : seconds) * jitter(0.01);
      const double lost = busy ? cpu * jitter(0.05) : 0;
      const double wall = (work == Work::asleep_in_child ? seconds : cpu) + lost;
      const double queued = work == Work::main_thread ? lost : lost / 20;
      ProcessRun& run = measured.processes.emplace_back(ProcessRun{
          .samples = {wall},
          .cpu_samples = {cpu},
          .counter_samples = {{"run_queue_seconds", {queued}},
                              {preempted_counter, {work == Work::main_thread ? lost : 0}},
                              {"context_switches", {2 + lost / 0.004}},
                              {"voluntary_context_switches", {2}}},
          .references = {{"compute", 1e-5 * jitter(0.01)}}});
      run.references["load"] = (busy ? 2 : 1.02) * jitter(0.02);
    }
    return {.cases = {measured}};
  }

  CaseDiff compare(bool base_is_busy, double change, bool head_is_busy, double seconds = 0.02) {
    const Report base = record(seconds, base_is_busy);
    return compare_reports(base, record(seconds * change, head_is_busy), {}).cases.at(0);
  }
};

bool says(const CaseDiff& diff, std::string_view words) {
  return std::ranges::any_of(diff.notes, [&](auto& note) { return note.find(words) != note.npos; });
}

TEST_CASE("a difference in load is neither a slowdown nor a speed-up") {
  for (const Work work : {Work::main_thread, Work::other_thread}) {
    Recorder recorder{work};
    const CaseDiff unchanged = recorder.compare(false, 1, true);
    CHECK(unchanged.verdict == Verdict::inconclusive);
    CHECK(says(unchanged, "different load"));
    const CaseDiff slowed = recorder.compare(true, 1.3, false);
    CHECK(slowed.verdict == Verdict::inconclusive);
    CHECK(slowed.interval->high > 1.3);
    CHECK(slowed.reason.find("a slowdown of up to") != std::string::npos);
    CHECK(recorder.compare(false, 0.7, true).verdict != Verdict::slower);
  }
}

TEST_CASE("a change that load cannot explain is still found") {
  for (const Work work : {Work::main_thread, Work::other_thread}) {
    Recorder recorder{work};
    CHECK(recorder.compare(false, 1.3, false).verdict == Verdict::slower);
    CHECK(recorder.compare(true, 1.5, true).verdict == Verdict::slower);
    CHECK(recorder.compare(false, 3, true).verdict == Verdict::slower);
    CHECK(recorder.compare(true, 3, false).verdict == Verdict::slower);
  }
  CHECK(Recorder{Work::main_thread}.compare(false, 1.3, true).verdict == Verdict::slower);
  CHECK(Recorder{Work::asleep_in_child}.compare(false, 1.2, true, 1).verdict == Verdict::slower);
}

// Each process waits for another thread `hand_overs` times in a call.
Report run_of(const std::vector<double>& times, double load, double hand_overs = 0,
              double unsteadiness = 0) {
  Case measured{.id = "a"};
  for (std::size_t i = 0; i < 12; ++i) {
    const double time = times[i % times.size()];
    measured.processes.push_back(
        {.samples = {time},
         .cpu_samples = {time},
         .counter_samples = {{"run_queue_seconds", {time * 0.05}},
                             {"context_switches", {hand_overs + 1}},
                             {"voluntary_context_switches", {hand_overs}}},
         .references = {{"compute", 1e-5 * std::exp(i < 6 ? unsteadiness : -unsteadiness)},
                        {"load", load}}});
  }
  return {.cases = {measured}};
}

bool is_unresolved(const Report& base, const Report& head) {
  const CaseDiff diff = compare_reports(base, head, {}).cases.at(0);
  REQUIRE(diff.verdict == Verdict::inconclusive);
  return diff.unresolved;
}

TEST_CASE("an estimate that the stopwatch does not bear out leaves nothing unresolved") {
  const Report head = run_of({150e-6, 280e-6, 290e-6, 300e-6}, 1);
  CHECK(is_unresolved(run_of({60e-6, 210e-6, 210e-6, 290e-6}, 1), head));
  CHECK_FALSE(is_unresolved(run_of({60e-6, 280e-6, 280e-6, 290e-6}, 1), head));
}

TEST_CASE("hand-overs that were cheaper on a crowded machine leave nothing unresolved") {
  const auto after_busy_base = [](double hand_overs) {
    return is_unresolved(run_of({30e-6, 70e-6, 120e-6}, 2, hand_overs),
                         run_of({45e-6, 105e-6, 180e-6}, 1, hand_overs));
  };
  CHECK(after_busy_base(0));
  CHECK_FALSE(after_busy_base(6));
}

TEST_CASE("a machine whose speed moves within a run counts as drifting") {
  const auto on_machine = [](double unsteadiness) {
    return is_unresolved(run_of({0.6, 1, 1.4}, 1, 0, unsteadiness),
                         run_of({0.75, 1.25, 1.75}, 1, 0, unsteadiness));
  };
  CHECK(on_machine(0));
  CHECK_FALSE(on_machine(0.25));
}

TEST_CASE("caches that other programs empty are not a slowdown") {
  Recorder recorder{Work::main_thread};
  const Report quiet = recorder.record(0.05, false), busy = recorder.record(0.05 * 1.09, true);
  for (const char* metric : {"wall", "cpu"}) {
    const CaseDiff diff = compare_reports(quiet, busy, {.metric = metric}).cases.at(0);
    CHECK(diff.verdict == Verdict::inconclusive);
    CHECK(says(diff, "different load"));
  }
  CHECK(recorder.compare(false, 1.09, false).verdict == Verdict::slower);
}

TEST_CASE("a sleep is not corrected for a reference that it follows by chance") {
  const auto sleeps = [](double reference) {
    Case measured{.id = "a"};
    for (const auto& [wall, speed] :
         {std::pair{0.9, 0.95}, {0.97, 0.9}, {1, 1}, {1.08, 1.1}, {1.1, 1.05}}) {
      measured.processes.push_back({.samples = {wall},
                                    .cpu_samples = {0.001},
                                    .references = {{"compute", reference * speed}, {"load", 1}}});
    }
    return Report{.cases = {measured}};
  };
  const CaseDiff diff = compare_reports(sleeps(1.5e-5), sleeps(1e-5), {}).cases.at(0);
  CHECK(*diff.ratio < 1.1);
  CHECK(diff.verdict == Verdict::inconclusive);
}

// As pytest-benchmark records 100,000 rounds of 3 microseconds.
Report one_process(double seconds, bool busy, std::mt19937& random) {
  ProcessRun run;
  const double shared_core = busy && random() % 2 == 0 ? 1.9 : 1;
  for (int i = 0; i < 20'000; ++i) {
    const double stall = busy && random() % 1500 == 0 ? 0.004 : 0;
    run.samples.push_back(seconds * shared_core * (1 + 1e-4 * (random() % 100)) + stall);
  }
  return {.source = "pytest-benchmark", .cases = {{.id = "a", .processes = {run}}}};
}

TEST_CASE("one process a side cannot be sure on a busy machine") {
  std::mt19937 random(9);
  const auto verdict = [&](double change, bool busy) {
    const Report base = one_process(3e-6, busy, random);
    return compare_reports(base, one_process(3e-6 * change, busy, random), {}).verdict;
  };
  for (int i = 0; i < 10; ++i) CHECK(verdict(1, true) == Verdict::inconclusive);
  CHECK(verdict(1.15, false) == Verdict::slower);
  CHECK(verdict(6, true) == Verdict::slower);
}

}  // namespace
}  // namespace slowdiff
