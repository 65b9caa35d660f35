#include <doctest/doctest.h>

#include <cmath>
#include <functional>
#include <random>

#include "reports/compare/pair_referee.hpp"
#include "reports/compare/safeguards.hpp"

namespace slowdiff {
namespace {

struct Run {
  double work = 0;
  double queued = 0;  // the wait for a CPU
};

// Two simulated sides, and a clock that only their runs advance.
struct Bench {
  std::function<Run(int side, bool after_itself, std::mt19937&)> run;
  std::optional<double> budget;
  bool works_on_one_thread = true;
  bool shares_start_up = false;
  std::mt19937 random{11};
  double seconds = 0;
  Doubt doubt = Doubt::none;

  CaseDiff compare() {
    PairReferee referee({}, budget);
    PairedEvidence data{.works_on_one_thread = works_on_one_thread,
                        .shares_start_up = shares_start_up};
    for (int last = 1;;) {
      std::array<Run, 2> runs;
      const int first = static_cast<int>(random() & 1);
      for (const int side : {first, 1 - first}) {
        runs[side] = run(side, side == last, random);
        const double wall = runs[side].work + runs[side].queued;
        (side == last ? data.sides[side].after_itself : data.sides[side].after_other)
            .push_back(wall);
        seconds = data.spent_seconds += wall + 0.001;
        last = side;
      }
      const double base = runs[0].work + runs[0].queued, head = runs[1].work + runs[1].queued;
      data.pairs.push_back({base, head, base, head});
      data.undisturbed_pairs.push_back({runs[0].work, runs[1].work, runs[0].work, runs[1].work});
      ++data.samples_per_side;
      const bool has_enough = referee.has_enough(data);
      doubt = referee.doubt();
      if (has_enough) return referee.verdict(data);
    }
  }

  int count(Verdict verdict, int trials) {
    int found = 0;
    for (int i = 0; i < trials; ++i) found += compare().verdict == verdict;
    return found;
  }
};

double jitter(std::mt19937& random, double deviation = 0.01) {
  return std::exp(std::normal_distribution(0.0, deviation)(random));
}

// One rival on the CPU takes about as long as the work.
Run busy(double work, std::mt19937& random) {
  return {work * jitter(random), work * jitter(random, 0.15)};
}

auto doubled_in_ten(double change) {
  return [=](int side, bool, std::mt19937& random) {
    return Run{(side ? change : 1) * (random() % 10 == 0 ? 2 : 1) * jitter(random)};
  };
}

TEST_CASE("a given budget is overrun only for a leaning case that shared its starts") {
  const auto bench_of = [](double change, bool shares) {
    const auto run = [=](int side, bool, std::mt19937& random) {
      return Run{0.1 * (side ? change : 1) * jitter(random, 0.06)};
    };
    return Bench{.run = run, .budget = 1.5, .shares_start_up = shares};
  };
  CHECK(bench_of(1.12, false).count(Verdict::slower, 200) < 130);
  CHECK(bench_of(1.12, true).count(Verdict::slower, 200) > 170);
  CHECK(bench_of(1, true).count(Verdict::slower, 400) <= 6);
  CHECK(bench_of(0.9, true).compare().pairs <= 8);
}

TEST_CASE("the wait of a main thread is not subtracted where the other side has threads") {
  // The base works in a thread, whose wait nobody counts.
  Bench bench{[](int side, bool, std::mt19937& random) {
    const Run run = busy(side ? 0.026 : 0.020, random);
    return side ? run : Run{run.work + run.queued};
  }};
  bench.works_on_one_thread = false;
  CHECK(bench.count(Verdict::slower, 20) == 20);
  // Nor could that turn the result around, if it were.
  bench.works_on_one_thread = true;
  CHECK(bench.count(Verdict::faster, 20) == 0);
}

TEST_CASE("a side that yields its CPU is not the same") {
  Bench bench{[](int side, bool, std::mt19937& random) {
    Run run = busy(0.020, random);
    if (side) run.queued *= 5.8;
    return run;
  }};
  const CaseDiff diff = bench.compare();
  CHECK(diff.verdict == Verdict::slower);
  CHECK(*diff.ratio == doctest::Approx(3.4).epsilon(0.1));
}

TEST_CASE("unchanged work on one thread is soon the same on a busy machine") {
  Bench bench{[](int, bool, std::mt19937& random) { return busy(0.005, random); }};
  CHECK(*bench.compare().pairs < 100);
  CHECK(bench.count(Verdict::same, 20) == 20);
}

TEST_CASE("a slow command that leans towards a regression is measured until it is decided") {
  CHECK(Bench{doubled_in_ten(1.5)}.count(Verdict::slower, 100) >= 98);
  Bench jittery{[](int side, bool, std::mt19937& random) {
    return Run{(side ? 0.96 : 0.8) * jitter(random, 0.1)};
  }};
  CHECK(jittery.count(Verdict::slower, 100) >= 97);
  Bench beside_a_neighbour{[](int side, bool, std::mt19937& random) {
    return Run{(side ? 0.24 : 0.2) * jitter(random, 0.2)};
  }};
  CHECK(beside_a_neighbour.count(Verdict::slower, 100) >= 92);
}

TEST_CASE("measuring on raises no false alarms, and stops at its cap") {
  Bench bench{[](int, bool, std::mt19937& random) { return Run{jitter(random, 0.2)}; }};
  int alarms = 0, extended = 0;
  for (int i = 0; i < 400; ++i) {
    alarms += bench.compare().verdict == Verdict::slower;
    extended += bench.doubt != Doubt::none;
    CHECK(bench.seconds < 340);
  }
  CHECK(alarms <= 8);
  CHECK(extended > 100);
}

TEST_CASE("measuring on seldom calls unchanged code faster") {
  Bench bench{[](int, bool, std::mt19937& random) { return Run{0.08 * jitter(random, 0.2)}; }};
  CHECK(bench.count(Verdict::faster, 1000) <= 5);
}

TEST_CASE("slower is not said at the default budget while the interval holds the threshold") {
  // The neighbour's bursts happen to fall on the head in the first pairs.
  int runs = 0;
  Bench bench{[&](int side, bool, std::mt19937& random) {
    const bool is_unlucky = side == 1 && ++runs <= 48;
    return Run{0.1 * (is_unlucky ? 1.058 : 1) * jitter(random, 0.04)};
  }};
  const auto alarms = [&] {
    int count = 0;
    for (int i = 0; i < 100; ++i, runs = 0) count += bench.compare().verdict == Verdict::slower;
    return count;
  };
  CHECK(alarms() <= 3);
  bench.budget = 10;
  CHECK(alarms() > 40);
}

TEST_CASE("slow runs that recur in the head do not pass, and one stall fails nothing") {
  const auto compared = [](int every) {
    int runs = 0;
    return Bench{[&](int side, bool, std::mt19937& random) {
             return Run{(side == 1 && ++runs % every == 20 ? 0.5 : 0.002) * jitter(random)};
           }}
        .compare();
  };
  const CaseDiff recurring = compared(100), once = compared(1'000'000);
  CHECK((recurring.verdict == Verdict::slower || recurring.unresolved));
  CHECK(once.verdict != Verdict::slower);
  CHECK_FALSE(once.unresolved);
}

TEST_CASE("noise alone seldom leaves a case unresolved") {
  Bench bench{[](int, bool, std::mt19937& random) {
    const double stall = random() % 50 == 0 ? 0.02 * jitter(random, 1.5) : 0;
    return Run{0.02 * jitter(random, 0.2) + stall};
  }};
  int unresolved = 0;
  for (int i = 0; i < 200; ++i) unresolved += bench.compare().unresolved;
  CHECK(unresolved <= 2);
}

TEST_CASE("a budget that the user gave is kept") {
  Bench bench{doubled_in_ten(1.5), 10};
  for (int i = 0; i < 20; ++i) CHECK(*bench.compare().pairs <= fewest_pairs({}));
}

TEST_CASE("rare slow runs get enough pairs to show") {
  for (const double seconds : {0.005, 0.1}) {
    Bench bench{[=](int side, bool, std::mt19937& random) {
      return Run{seconds * (side && random() % 20 == 0 ? 10 : 1) * jitter(random)};
    }};
    CHECK(bench.count(Verdict::same, 100) <= 3);
    if (seconds < 0.1) CHECK(bench.count(Verdict::slower, 50) >= 48);
  }
}

TEST_CASE("same says what few runs cannot show") {
  Bench bench{[](int, bool, std::mt19937& random) { return Run{jitter(random, 0.002)}; }};
  const CaseDiff diff = bench.compare();
  CHECK(diff.verdict == Verdict::same);
  CHECK(*diff.pairs == 15);
  CHECK(diff.notes.at(0).find("rarer than 1 in 5") != std::string::npos);
}

TEST_CASE("sides that spoil each other's cache are suspect, and never faster") {
  for (const bool head_is_spoilt : {true, false}) {
    Bench bench{[=](int side, bool after_itself, std::mt19937& random) {
      const bool rebuilds = !after_itself && (side == 0 || head_is_spoilt);
      return Run{((side ? 0.017 : 0.012) + (rebuilds ? 0.2 : 0)) * jitter(random, 0.03)};
    }};
    int suspect = 0;
    for (int i = 0; i < 50; ++i) {
      const CaseDiff diff = bench.compare();
      suspect += diff.suspect && diff.verdict != Verdict::faster && diff.verdict != Verdict::same;
    }
    CHECK(suspect >= 48);
  }
}

TEST_CASE("noise alone makes no comparison suspect") {
  Bench bench{doubled_in_ten(1.5)};
  int suspect = 0;
  for (int i = 0; i < 300; ++i) suspect += bench.compare().suspect;
  CHECK(suspect == 0);
}

TEST_CASE("on a busy machine, a hand-over to a thread is no slowdown, and no speed-up") {
  const auto side = [](double cpu, double hand_overs) {
    return SideEvidence{.cpu_seconds = {cpu}, .hand_overs = hand_overs};
  };
  const auto verdict = [](const SideEvidence& base, const SideEvidence& head, double load,
                          double head_seconds) {
    CaseDiff diff{.verdict = head_seconds > 0.039 ? Verdict::slower : Verdict::faster,
                  .base = 0.039,
                  .head = head_seconds};
    apply_safeguards({.sides = {base, head}, .loads = {load}}, diff);
    return diff.verdict;
  };
  const SideEvidence alone = side(0.020, 1), threaded = side(0.020, 2);
  CHECK(verdict(alone, threaded, 2, 0.042) == Verdict::inconclusive);
  CHECK(verdict(alone, threaded, 2, 0.046) == Verdict::inconclusive);
  CHECK(verdict(threaded, alone, 2, 0.036) == Verdict::inconclusive);
  CHECK(verdict(alone, threaded, 1, 0.042) == Verdict::slower);
  CHECK(verdict(alone, threaded, 2, 0.052) == Verdict::slower);
  CHECK(verdict(alone, side(0.022, 2), 2, 0.043) == Verdict::slower);
  CHECK(verdict(threaded, alone, 2, 0.042) == Verdict::slower);
}

}  // namespace
}  // namespace slowdiff
