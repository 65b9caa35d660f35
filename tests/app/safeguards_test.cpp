#include <doctest/doctest.h>

#include "support/strings.hpp"
#include "tests/app/simulated_testbed.hpp"

namespace slowdiff::simulated {
namespace {

struct Trap {
  const char* name;
  Program program;
  std::function<bool(const CaseDiff&)> is_right;
  std::map<Kind, Verdict> exceptions;
  double load = 1;
  bool own_clock = false;
  std::optional<double> budget;
};

auto is(Verdict verdict) {
  return [=](const CaseDiff& diff) { return diff.verdict == verdict && !diff.suspect; };
}

bool says(const CaseDiff& diff, std::string_view words) {
  return contains(diff.reason + join(diff.notes, " "), words);
}

double around(double seconds, double deviation, std::mt19937& random) {
  return seconds * std::exp(std::normal_distribution(0.0, deviation)(random));
}

// A kernel's time holds no wait for a CPU, and a harness does not say whose hand-overs it made.
std::vector<Trap> traps() {
  return {
      {"nothing changed", [](const Moment&) { return Call{0.01}; }, is(Verdict::same)},
      {"the head does more", [](const Moment& now) { return Call{now.side ? 0.012 : 0.01}; },
       is(Verdict::slower)},
      {"the head does less", [](const Moment& now) { return Call{now.side ? 0.008 : 0.01}; },
       is(Verdict::faster)},
      {"the base's first call is slow, and the head does more",
       [](const Moment& now) {
         return Call{now.side ? 0.02 : 0.01 + (now.is_first_call ? 0.2 : 0)};
       },
       is(Verdict::slower)},
      {"each side rebuilds what the other left",
       [](const Moment& now) { return Call{now.is_after_other_side ? 0.2 : 0.04}; },
       [](const CaseDiff& diff) { return diff.suspect && says(diff, "spoil each other"); }},
      {"only the base rebuilds, which flatters the head",
       [](const Moment& now) { return Call{now.is_after_other_side && !now.side ? 0.2 : 0.04}; },
       [](const CaseDiff& diff) { return diff.suspect && diff.verdict != Verdict::faster; }},
      {"one call in twenty of the head takes ten times as long",
       [](const Moment& now) { return Call{now.side && now.random() % 20 == 0 ? 0.05 : 0.005}; },
       [](const CaseDiff& diff) { return diff.verdict == Verdict::slower || diff.unresolved; }},
      {.name = "the budget allows too few runs to show a rare slow one",
       .program = [](const Moment&) { return Call{0.3}; },
       .is_right =
           [](const CaseDiff& diff) {
             return diff.verdict == Verdict::same && says(diff, "may not have shown");
           },
       .budget = 12},
      {.name = "other programs take half of the time",
       .program = [](const Moment& now) { return Call{0.01, around(0.01, 0.15, now.random)}; },
       .is_right = is(Verdict::same),
       .load = 2},
      {.name = "the base's waits are a thread's, which nobody counts, and the head does more",
       .program =
           [](const Moment& now) { return now.side ? Call{0.026, 0.026} : Call{0.02, 0.02, true}; },
       .is_right = is(Verdict::slower),
       .load = 2},
      {.name = "the head hands the same work to a thread, which waits for a CPU",
       .program =
           [](const Moment& now) { return now.side ? Call{0.02, 0.026, true} : Call{0.02, 0.02}; },
       .is_right =
           [](const CaseDiff& diff) {
             return diff.verdict == Verdict::inconclusive && says(diff, "the machine is busy");
           },
       .exceptions = {{Kind::kernel, Verdict::same}, {Kind::harness, Verdict::slower}},
       .load = 2},
      {.name = "the head hands more work to a thread",
       .program =
           [](const Moment& now) {
             return now.side ? Call{0.003, 0.003, true} : Call{0.001, 0.001};
           },
       .is_right = is(Verdict::slower),
       .load = 2},
      {.name = "a thread of the head also sleeps, for as long as it works",
       .program =
           [](const Moment& now) { return Call{0.005, now.side ? 0.005 : 0, now.side == 1}; },
       .is_right =
           [](const CaseDiff& diff) { return diff.verdict == Verdict::slower || diff.unresolved; },
       .exceptions = {{Kind::kernel, Verdict::same}},
       .load = 2},
      {.name = "the head keeps yielding its CPU",
       .program = [](const Moment& now) { return Call{0.01, now.side ? 0.05 : 0.01}; },
       .is_right = is(Verdict::slower),
       .exceptions = {{Kind::kernel, Verdict::same}},
       .load = 2},
      {.name = "a time of the benchmark's own making is taken as it is",
       .program = [](const Moment& now) { return Call{0.01, now.side ? 0.0104 : 0.01}; },
       .is_right = [](const CaseDiff& diff) { return std::abs(*diff.base - 0.02) < 0.001; },
       .exceptions = {{Kind::kernel, Verdict::same}},
       .own_clock = true},
      {"the head fails after a while",
       [](const Moment& now) {
         if (now.side && now.random() % 4 == 0) throw CaseEnded{.reason = "wrong result"};
         return Call{0.01};
       },
       [](const CaseDiff& diff) { return diff.verdict == Verdict::failed; }},
  };
}

TEST_CASE("every safeguard holds for every driver") {
  const std::map<std::string, Kind> kinds{{"command", Kind::command},
                                          {"statement", Kind::statement},
                                          {"pytest", Kind::pytest},
                                          {"harness", Kind::harness},
                                          {"kernel", Kind::kernel}};
  for (const Trap& trap : traps()) {
    for (const auto& named : kinds) {
      const Kind kind = named.second;
      for (unsigned seed = 1; seed <= 3; ++seed) {
        Machine machine(trap.program, seed);
        machine.load = trap.load;
        machine.own_clock = trap.own_clock;
        const CaseDiff diff = machine.compare(kind, trap.budget);
        INFO(named.first, ": ", std::string(trap.name), "; seed ", seed, " gave verdict ",
             static_cast<int>(diff.verdict), " and ratio ", diff.ratio.value_or(0));
        CHECK((trap.exceptions.contains(kind) ? diff.verdict == trap.exceptions.at(kind)
                                              : trap.is_right(diff)));
      }
    }
  }
}

TEST_CASE("interference is found in a suite whose benchmarks share one cache") {
  Machine machine(
      [](const Moment& now) { return Call{now.is_after_other_side && !now.side ? 0.2 : 0.04}; });
  for (int i = 0; i < 4; ++i) machine.add(Kind::harness, 2);
  machine.run();
  const auto is_suspect = [](const Trial& trial) { return trial.rule->verdict(trial)->suspect; };
  CHECK(std::ranges::any_of(machine.trials, is_suspect));
}

}  // namespace
}  // namespace slowdiff::simulated
