#include <doctest/doctest.h>

#include "support/strings.hpp"
#include "tests/app/simulated_testbed.hpp"

namespace slowdiff::simulated {
namespace {

// The head's factor, by the calls that its process has made.
Program with_head(double seconds, std::function<double(double)> factor, double noise = 0.02) {
  return [=](const Moment& now) {
    const double jitter = std::exp(std::normal_distribution(0.0, noise)(now.random));
    return Call{seconds * jitter * (now.side ? factor(static_cast<double>(now.calls_before)) : 1)};
  };
}

double evidence(const CaseDiff& diff, const char* key) {
  REQUIRE(diff.findings.size() == 1);
  return diff.findings[0].evidence.find(key)->number();
}

TEST_CASE("a step that triples late in a process is slower, from that call") {
  for (const auto& [seconds, from] :
       {std::pair{0.01, 100.0}, {0.04, 200.0}, {0.01, 297.0}, {1e-4, 15000.0}}) {
    Machine machine(with_head(seconds, [=](double call) { return call < from ? 1 : 3; }));
    const CaseDiff diff = machine.compare(Kind::statement);
    INFO(seconds, " s from ", from);
    CHECK(diff.verdict == Verdict::slower);
    CHECK(*diff.ratio == doctest::Approx(3).epsilon(0.05));
    CHECK(evidence(diff, "step") == doctest::Approx(from).epsilon(0.02));
    CHECK(*diff.pairs == 2);
    CHECK(static_cast<double>(machine.trials[0].calls_before_probes) >= 0.99 * from);
    for (const ProcessRun& process : machine.trials[0].sides[1].measured.processes) {
      CHECK(process.samples.back() > 2 * seconds);
    }
  }
}

TEST_CASE("a head that starts faster and ends far slower is not called faster") {
  Machine machine(with_head(0.01, [](double call) { return 0.7 + call / 150; }));
  const CaseDiff diff = machine.compare(Kind::statement);
  CHECK(diff.verdict == Verdict::slower);
  CHECK(diff.findings.at(0).evidence.find("shape")->text() == "creep");
}

TEST_CASE("a call that becomes a thousand times as long is judged by a few of them") {
  Machine machine(with_head(1e-3, [](double call) { return call < 1500 ? 1 : 1000; }));
  CHECK(machine.compare(Kind::statement).verdict == Verdict::slower);
}

TEST_CASE("a small late slowdown needs four pairs") {
  Machine machine(with_head(0.01, [](double call) { return call < 100 ? 1 : 1.12; }));
  const CaseDiff diff = machine.compare(Kind::statement);
  CHECK(diff.verdict == Verdict::slower);
  CHECK(*diff.pairs == 4);
}

TEST_CASE("what slows both sides alike is the same, and the calls seen are told") {
  Machine machine([](const Moment& now) { return Call{now.calls_before < 100 ? 0.01 : 0.02}; });
  const CaseDiff diff = machine.compare(Kind::statement);
  CHECK(diff.verdict == Verdict::same);
  CHECK(contains(join(diff.notes, " "), "no slowdown set in during 20"));
  CHECK(diff.head_course->seconds.back() > 0.019);
}

TEST_CASE("a slowdown that no other pair shows is let go") {
  int long_heads = 0;
  Machine machine(with_head(0.01, [&](double call) {
    long_heads += call == 100;
    return call >= 100 && long_heads == 1 ? 3 : 1;
  }));
  CHECK(machine.compare(Kind::statement).verdict == Verdict::same);
  CHECK(long_heads == 3);
}

TEST_CASE("noise alone sets nothing in") {
  for (unsigned seed = 1; seed <= 40; ++seed) {
    Machine machine(with_head(0.01, [](double) { return 1; }, 0.15), seed);
    const CaseDiff diff = machine.compare(Kind::statement);
    CHECK((diff.findings.empty() && !diff.unresolved));
  }
}

TEST_CASE("a statement that uses its input up passes, unless only the head's does") {
  for (const bool only_in_head : {false, true}) {
    for (unsigned seed = 1; seed <= 4; ++seed) {
      Machine machine(
          [=](const Moment& now) {
            if (now.calls_before >= 100 && (now.side || !only_in_head)) throw CaseEnded{};
            return Call{0.01};
          },
          seed);
      CHECK(machine.compare(Kind::statement).verdict ==
            (only_in_head ? Verdict::failed : Verdict::same));
    }
  }
}

TEST_CASE("a long pair stops before a leak takes the machine's memory") {
  Machine machine({});
  machine.program = [&](const Moment& now) {
    machine.free_memory = 8e9 - 4e7 * static_cast<double>(now.calls_before);
    CHECK(machine.free_memory > 5e9);
    return Call{0.01};
  };
  CHECK(machine.compare(Kind::statement).verdict == Verdict::same);
}

TEST_CASE("a given budget is overrun by less than half") {
  Machine machine(with_head(0.002, [](double) { return 1; }, 0.3));
  machine.compare(Kind::statement, 2);
  CHECK(machine.seconds < 3.1);
}

}  // namespace
}  // namespace slowdiff::simulated
