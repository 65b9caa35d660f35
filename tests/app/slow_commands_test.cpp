#include <doctest/doctest.h>

#include "tests/app/simulated_testbed.hpp"

namespace slowdiff::simulated {
namespace {

Program scattered(double base, double head, double deviation) {
  return [=](const Moment& now) {
    return Call{(now.side ? head : base) *
                std::exp(std::normal_distribution(0.0, deviation)(now.random))};
  };
}

TEST_CASE("a large and steady change of a slow command takes fewer than seven pairs") {
  int sooner = 0;
  for (unsigned seed = 1; seed <= 20; ++seed) {
    for (const double head : {7.0, 3.5}) {
      Machine machine(scattered(5, head, 0.02), seed);
      const CaseDiff diff = machine.compare(Kind::command);
      CHECK(diff.verdict == (head > 5 ? Verdict::slower : Verdict::faster));
      sooner += *diff.pairs < 7;
      CHECK(machine.seconds < 1.1 * (5 + head) * static_cast<double>(*diff.pairs + 1));
    }
  }
  CHECK(sooner >= 38);
}

TEST_CASE("noise seldom passes for a large and steady change") {
  const Program two_speeds = [](const Moment& now) { return Call{now.random() % 2 ? 5.0 : 7.0}; };
  for (const Program& noise : {two_speeds, scattered(5, 5, 0.15)}) {
    int alarms = 0;
    for (unsigned seed = 1; seed <= 300; ++seed) {
      alarms += Machine(noise, seed).compare(Kind::command, 60).verdict == Verdict::slower;
    }
    CHECK(alarms <= 9);
  }
}

Machine noisy_machine(double head, unsigned seed) {
  Machine machine(scattered(0.3, head, 0.04), seed);
  machine.threshold = 0.005;
  machine.commands_only_compute = true;
  return machine;
}

TEST_CASE("commands that only compute take turns, and so show what whole runs cannot") {
  int found = 0, alarms = 0;
  for (unsigned seed = 1; seed <= 20; ++seed) {
    found += noisy_machine(0.303, seed).compare(Kind::command, 30).verdict == Verdict::slower;
    alarms += noisy_machine(0.3, seed).compare(Kind::command, 30).verdict == Verdict::slower;
  }
  CHECK(found >= 18);
  CHECK(alarms <= 1);
}

TEST_CASE("a command with any other effect never runs twice at once") {
  Machine machine = noisy_machine(0.303, 1);
  machine.commands_only_compute = false;
  machine.compare(Kind::command, 30);
  CHECK(machine.pairs_in_turns == 0);
}

TEST_CASE("turns that whole runs contradict give no verdict") {
  for (const std::array<double, 2> stretch : {std::array{1.25, 1.0}, {0.5, 0.48}}) {
    for (unsigned seed = 1; seed <= 10; ++seed) {
      Machine machine = noisy_machine(0.303, seed);
      machine.stretch_in_turns = stretch;
      CHECK(machine.compare(Kind::command, 30).verdict != Verdict::faster);
    }
  }
}

}  // namespace
}  // namespace slowdiff::simulated
