#include <doctest/doctest.h>

#include "probes/process/interrupt.hpp"
#include "tests/app/simulated_testbed.hpp"

namespace slowdiff::simulated {
namespace {

constexpr std::array all_kinds{Kind::command, Kind::statement, Kind::pytest, Kind::harness,
                               Kind::kernel};

Program taking(double seconds) {
  return [=](const Moment&) { return Call{seconds}; };
}

std::size_t processes_of(const Trial& trial) {
  return trial.sides[0].measured.processes.size();
}

TEST_CASE("a lone side gets fewer processes the slower its calls are") {
  for (const Kind kind : all_kinds) {
    for (const auto& [seconds, processes] : {std::pair{0.005, 12U}, {0.6, 5U}, {4.0, 3U}}) {
      Machine machine(taking(seconds));
      const Trial& trial = machine.add(kind, 1);
      machine.run();
      CHECK(processes_of(trial) == processes);
    }
  }
}

TEST_CASE("the ledger holds all the time of the turns, once") {
  for (const Kind kind : {Kind::command, Kind::statement, Kind::pytest, Kind::harness}) {
    for (const std::size_t sides : {1, 2}) {
      Machine machine(taking(0.0007));
      for (int i = 0; i < 3; ++i) machine.add(kind, sides, 0.5);
      machine.run();
      double spent = 0;
      for (const Trial& trial : machine.trials) spent += trial.evidence.spent_seconds;
      CHECK(spent == doctest::Approx(machine.seconds));
    }
  }
}

TEST_CASE("a budget that the user gave is kept, to within a pair") {
  for (const Kind kind : all_kinds) {
    Machine machine([](const Moment& now) {
      return Call{0.005 * std::exp(std::normal_distribution(0.0, 0.6)(now.random))};
    });
    machine.compare(kind, 2);
    CHECK(machine.seconds > 1.99);
    CHECK(machine.seconds < (kind == Kind::statement ? 3.1 : 2.3));  // with its long pair
  }
}

TEST_CASE("cases take turns, so that each sees the noise of the whole run") {
  for (const Kind kind : all_kinds) {
    for (const std::size_t sides : {1, 2}) {
      Machine machine(taking(0.03));
      machine.add(kind, sides);
      machine.add(kind, sides);
      machine.run();
      CHECK(machine.timed_cases.size() >= 8);
    }
  }
}

TEST_CASE("the tests of one pytest suite share a worker for each side") {
  Machine machine(taking(0.005));
  for (int i = 0; i < 6; ++i) machine.add(Kind::pytest, 2);
  machine.run();
  CHECK(machine.launches == 2 * std::ranges::max(machine.trials, {}, &Trial::rounds).rounds);
}

TEST_CASE("a side that fails is the one that ends, and its times are void") {
  for (const Kind kind : all_kinds) {
    for (const std::size_t failing : {0, 1}) {
      int calls = 0;
      Machine machine([&](const Moment& now) {
        if (now.side == failing && ++calls == 30) throw CaseEnded{.reason = "wrong result"};
        return Call{0.05};
      });
      const Trial& trial = machine.add(kind, 2);
      machine.run();
      CHECK(trial.sides[failing].measured.reason == "wrong result");
      CHECK(trial.sides[failing].measured.processes.empty());
      CHECK(trial.sides[1 - failing].measured.status == Status::ok);
    }
  }
}

TEST_CASE("a head that timed out while it was listed has timed out, if the base had not") {
  const CasePlan runs{.workload = BenchmarkWorkload{}};
  const CasePlan hangs{.workload = BenchmarkWorkload{.ending = timed_out_after(1)}};
  CHECK(Trial(std::array{&runs, &hangs}).head_timed_out);
  CHECK_FALSE(Trial(std::array{&hangs, &hangs}).head_timed_out);
}

TEST_CASE("an interrupted comparison is judged on the pairs that it has") {
  for (const Kind kind : all_kinds) {
    int calls = 0;
    Machine machine([&](const Moment& now) {
      if (++calls == 40) throw Interrupted{};
      return Call{now.side ? 0.051 : 0.05};
    });
    const Trial& trial = machine.add(kind, 2);
    CHECK_THROWS_AS(machine.run(), Interrupted);
    CHECK_FALSE(trial.is_done);
    CHECK(*trial.rule->verdict(trial)->ratio == doctest::Approx(1.02).epsilon(0.015));
  }
}

}  // namespace
}  // namespace slowdiff::simulated
