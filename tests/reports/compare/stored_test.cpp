#include <doctest/doctest.h>

#include <cmath>
#include <random>

#include "reports/compare/compare.hpp"
#include "reports/compare/gate.hpp"
#include "reports/stats/metric.hpp"

namespace slowdiff {
namespace {

Case timed(const std::string& id, double seconds, Params params = {}) {
  Case measured{.id = id, .scenario = id.substr(0, id.find('/')), .params = std::move(params)};
  for (int i = 0; i < 8; ++i) {
    const double time = seconds * (1 + 0.001 * i);
    measured.processes.push_back(
        {.samples = {time, time * 1.001, time * 0.999}, .references = {{"compute", 1e-3}}});
  }
  return measured;
}

Case ended(const std::string& id, Status status) {
  return {.id = id, .scenario = id, .status = status, .reason = "because"};
}

Diff compare(std::vector<Case> base, std::vector<Case> head, const CompareOptions& options = {}) {
  return compare_reports({.cases = std::move(base)}, {.cases = std::move(head)}, options);
}

ExitCode code_of(const Diff& diff, const std::vector<std::string>& fail_on = {}) {
  return gate(diff, parse_fail_on(fail_on)).code;
}

TEST_CASE("a shard's intervals are as wide as they would be in the whole suite") {
  const auto upper_end = [](const Report& report, const CompareOptions& options = {}) {
    Report head = report;
    head.cases[0] = timed("a", 1.2);
    return compare_reports(report, head, options).cases[0].interval.value_or(Interval()).high;
  };
  const Report alone{.cases = {timed("a", 1)}};
  const Report whole{.cases = {timed("a", 1), timed("b", 1), timed("c", 1)}};
  Report shard = alone, merged = whole;
  shard.shards = {{.index = 2, .count = 3}};
  merged.shards = {{1, 3}, {2, 3}, {3, 3}};
  CHECK(upper_end(whole) > upper_end(alone));
  CHECK(upper_end(shard) == upper_end(whole));
  CHECK(upper_end(merged) == upper_end(whole));
  CHECK(upper_end(alone, {.shard_count = 3}) == upper_end(whole));
}

TEST_CASE("verdicts follow the ratio and the threshold") {
  CHECK(compare({timed("a", 1)}, {timed("a", 1.2)}).verdict == Verdict::slower);
  CHECK(compare({timed("a", 1.2)}, {timed("a", 1)}).verdict == Verdict::faster);
  CHECK(compare({timed("a", 1)}, {timed("a", 1.005)}).verdict == Verdict::same);
  CHECK(compare({timed("a", 1)}, {timed("a", 1.04)}).verdict == Verdict::inconclusive);

  Case lenient = timed("a", 1.2);
  lenient.threshold = 0.5;
  CHECK(compare({timed("a", 1)}, {lenient}).verdict == Verdict::same);
  CHECK(compare({timed("a", 1)}, {lenient}, {.threshold = 0.1}).verdict == Verdict::slower);
}

TEST_CASE("a run is the same as itself, however noisy") {
  Case noisy = timed("a", 1);
  for (std::size_t i = 0; i < 4; ++i) noisy.processes[i].samples = {2, 3};
  CHECK(compare({noisy}, {noisy}).verdict == Verdict::same);
}

TEST_CASE("a slowdown that the references share is not blamed on the code") {
  Case head = timed("a", 1.2);
  for (ProcessRun& process : head.processes) process.references["compute"] *= 1.2;
  CHECK(compare({timed("a", 1)}, {head}).verdict == Verdict::inconclusive);
}

TEST_CASE("a case that follows the machine's speed is compared at equal speed") {
  // The machine is slow for 3 of the base's 8 processes, and for 6 of the head's.
  const auto run = [](double seconds, std::size_t slow_processes) {
    Case measured = timed("a", seconds);
    for (std::size_t i = 0; i < slow_processes; ++i) {
      measured.processes[i].references["compute"] *= 1.6;
      for (double& sample : measured.processes[i].samples) sample *= 1.6;
    }
    return measured;
  };
  const CaseDiff unchanged = compare({run(1, 3)}, {run(1, 6)}).cases[0];
  CHECK(*unchanged.ratio == doctest::Approx(1).epsilon(0.02));
  CHECK(unchanged.notes.size() == 1);
  CHECK(compare({run(1, 6)}, {run(1.8, 3)}).verdict == Verdict::slower);

  // Here the stopwatch says -19%, and a correction may not turn that around.
  const CaseDiff turned = compare({run(1, 6)}, {run(1.3, 3)}).cases[0];
  CHECK(*turned.ratio == doctest::Approx(1.3).epsilon(0.02));
  CHECK(turned.verdict == Verdict::inconclusive);
}

TEST_CASE("time that other programs took is left out, but stays within the interval") {
  Case head = timed("a", 2);
  for (ProcessRun& process : head.processes) process.counter_samples[preempted_counter] = {1, 1, 1};
  const CaseDiff diff = compare({timed("a", 1)}, {head}).cases[0];
  CHECK(*diff.ratio == doctest::Approx(1).epsilon(0.01));
  CHECK(diff.interval->high == doctest::Approx(2).epsilon(0.01));
  CHECK(diff.verdict == Verdict::inconclusive);
}

TEST_CASE("one odd process neither raises an alarm nor hides a change") {
  for (const double seconds : {1.0, 1.3}) {
    Case head = timed("a", seconds);
    head.processes[3].samples = {5, 5, 5};
    CHECK((compare({timed("a", 1)}, {head}).verdict == Verdict::slower) == (seconds > 1));
  }
}

TEST_CASE("a suite whose processes differ widely seldom fails") {
  std::mt19937 random(7);
  const auto suite = [&] {
    std::vector<Case> cases;
    for (int i = 0; i < 20; ++i) {
      cases.push_back(timed(std::to_string(i), 1));
      for (ProcessRun& process : cases.back().processes) {
        process.samples = {std::exp(0.15 * std::student_t_distribution(3.0)(random))};
      }
    }
    return cases;
  };
  int alarms = 0;
  for (int i = 0; i < 100; ++i) alarms += compare(suite(), suite()).verdict == Verdict::slower;
  CHECK(alarms <= 5);
}

TEST_CASE("an imported suite that mostly agrees resolves a smaller change than one that does not") {
  for (const double others : {1.0, 1.04}) {
    Report base{.source = "gbench"}, head{.source = "gbench"};
    for (int i = 0; i < 30; ++i) {
      for (const auto& [report, seconds] :
           {std::pair(&base, 1.0), {&head, i == 0 ? 1.08 : others}}) {
        report->cases.push_back({.id = std::to_string(i),
                                 .seconds = Estimate{seconds},
                                 .processes = {{.samples = std::vector(5, seconds)}}});
      }
    }
    CHECK((compare_reports(base, head, {}).verdict == Verdict::slower) == (others == 1));
  }
}

TEST_CASE("cases match by the parameters that both have, where that is unique") {
  const auto sweep = [](const char* n, const char* method) {
    return timed(std::string("s/method=") + method + ",n=" + n, 1,
                 {{"n", {n}}, {"method", {method}}});
  };
  const Case pinned = timed("s/n=1", 1, {{"n", {"1"}}, {"method", {"x"}}});
  const Diff diff = compare({sweep("1", "x"), sweep("1", "y")}, {pinned});
  CHECK(diff.cases[0].base_id == "s/method=x,n=1");
  CHECK(diff.cases[1].verdict == Verdict::removed);

  const Case vague = timed("s/n=1", 1, {{"n", {"1"}}});
  CHECK(code_of(compare({sweep("1", "x"), sweep("1", "y")}, {vague})) == ExitCode::bad_input);
}

TEST_CASE("changes of parameters and environment are listed, and the load is not") {
  Report base{.environment = {{"cpu.model", "A"}, {"run.load_average", "1"}},
              .cases = {timed("s", 1, {{"method", {"x"}}})}};
  Report head{.environment = {{"cpu.model", "B"}, {"run.load_average", "2"}},
              .cases = {timed("s", 1, {{"method", {"y"}}})}};
  head.cases[0].environment["library.libz"] = "1.3";
  const Diff diff = compare_reports(base, head, {});
  REQUIRE(diff.environment.size() == 2);
  CHECK(diff.environment[0].key == "cpu.model");
  CHECK(diff.environment[1].key == "library.libz");
  CHECK(diff.cases[0].params.at(0).head == "y");
}

TEST_CASE("the gate gives the lowest code that applies") {
  const std::vector<Case> base{timed("a", 1), timed("b", 1)};
  const Diff lost = compare(base, {timed("a", 1), ended("b", Status::skipped)});
  CHECK(code_of(lost) == ExitCode::gate_condition);
  CHECK(code_of(lost, {"none"}) == ExitCode::fine);
  CHECK(code_of(compare({timed("b", 1)}, {ended("b", Status::skipped)})) ==
        ExitCode::gate_condition);

  const Diff removed = compare(base, {timed("a", 1)});
  CHECK(code_of(removed) == ExitCode::gate_condition);
  CHECK(code_of(removed, {"none,lost"}) == ExitCode::fine);
  const Diff partial = compare_reports({.cases = base}, {.partial = true, .cases = base}, {});
  CHECK(code_of(partial) == ExitCode::gate_condition);

  CHECK(code_of(compare(base, {timed("a", 1), ended("b", Status::failed)})) ==
        ExitCode::case_failed);
  CHECK(code_of(compare(base, {timed("a", 2), ended("b", Status::failed)})) == ExitCode::slower);
  CHECK(code_of(compare({timed("a", 1), ended("b", Status::failed)}, base)) == ExitCode::fine);
  CHECK(code_of(compare(base, base, {.metric = "nonsense"})) == ExitCode::bad_input);
}

TEST_CASE("a known unit gives a direction, and a name does not") {
  for (const char* rate : {"items_per_second", "flop_per_second", "GB/s", "tokens/sec", "qps"}) {
    CHECK((Metric(rate).has_direction && !Metric(rate).lower_is_better));
  }
  for (const char* cost : {"wall", "memory", "page_faults", "user_seconds", "ns/op", "B/op"}) {
    CHECK((Metric(cost).has_direction && Metric(cost).lower_is_better));
  }
  for (const char* name : {"frame_rate", "miss_rate", "errors_per_second", "score", "hops"}) {
    CHECK_FALSE(Metric(name).has_direction);
  }
}

}  // namespace
}  // namespace slowdiff
