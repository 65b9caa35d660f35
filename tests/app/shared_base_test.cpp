#include <doctest/doctest.h>

#include "tests/app/simulated_testbed.hpp"

namespace slowdiff::simulated {
namespace {

std::vector<CaseDiff> compare_heads(Machine& machine, Kind kind, std::size_t heads) {
  for (std::size_t head = 0; head < heads; ++head) machine.add(kind, 2, std::nullopt, true);
  machine.run();
  std::vector<CaseDiff> verdicts;
  verdicts.reserve(heads);
  for (const Trial& trial : machine.trials)
    verdicts.push_back(trial.rule->verdict(trial).value_or(CaseDiff{.verdict = Verdict::failed}));
  return verdicts;
}

TEST_CASE("each head that shares a base gets its own verdict") {
  constexpr std::array work{0.010, 0.010, 0.015, 0.005};
  for (const Kind kind : {Kind::command, Kind::statement}) {
    Machine machine([&](const Moment& now) { return Call{work.at(now.side)}; });
    const std::vector<CaseDiff> verdicts = compare_heads(machine, kind, 3);
    CHECK(verdicts[0].verdict == Verdict::same);
    CHECK(verdicts[1].verdict == Verdict::slower);
    CHECK(verdicts[2].verdict == Verdict::faster);
    CHECK(*verdicts[1].ratio == doctest::Approx(1.5).epsilon(0.02));
  }
}

TEST_CASE("a shared base runs once in a round") {
  std::array<int, 5> calls{};
  Machine machine([&](const Moment& now) {
    ++calls.at(now.side);
    return Call{0.01};
  });
  compare_heads(machine, Kind::command, 4);
  CHECK(calls[0] <= *std::max_element(calls.begin() + 1, calls.end()) + 2);
}

TEST_CASE("a head that fails ends its own case, and a base that fails ends all") {
  for (const Kind kind : {Kind::command, Kind::statement}) {
    for (const std::size_t failing : {0, 2}) {
      int calls = 0;
      Machine machine([&](const Moment& now) {
        if (now.side == failing && ++calls > 20) throw CaseEnded{Status::failed, "it broke"};
        return Call{0.01};
      });
      const std::vector<CaseDiff> verdicts = compare_heads(machine, kind, 3);
      CHECK(verdicts[1].verdict == Verdict::failed);
      for (const int other : {0, 2})
        CHECK(verdicts[other].verdict == (failing == 0 ? Verdict::failed : Verdict::same));
    }
  }
}

}  // namespace
}  // namespace slowdiff::simulated
