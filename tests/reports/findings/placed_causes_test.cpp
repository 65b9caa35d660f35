// Causes that go by whole stacks: untimed work, other inlining, and code that only moved.

#include <doctest/doctest.h>

#include "reports/findings/causes/build_words.hpp"
#include "reports/findings/causes/explain.hpp"
#include "reports/model/names.hpp"
#include "reports/model/overlaps.hpp"
#include "support/strings.hpp"

using namespace slowdiff;

namespace {

using Milliseconds = std::map<std::string, double>;  // by folded stack

Case sampled(const Milliseconds& stacks, double timed_ms = 0) {
  const double probed = total(stacks) / 1000, timed = timed_ms > 0 ? timed_ms / 1000 : probed;
  Case made;
  made.processes.push_back(
      {.samples = std::vector(40, timed), .cpu_samples = std::vector(40, timed)});
  Profile& profile = made.profile.emplace();
  profile.syscalls_counted = "all";
  profile.sample_seconds = timed / 1500;
  profile.totals = {{"cpu_seconds", probed}, {"wall_seconds", probed}, {"timed_seconds", timed}};
  for (const auto& [folded, milliseconds] : stacks) {
    const double seconds = milliseconds / 1000;
    SampledStack& stack = profile.stacks.emplace_back(SampledStack{.seconds = seconds});
    PlacedStack& placed = profile.placed.emplace_back(
        PlacedStack{.amount = seconds, .samples = seconds / *profile.sample_seconds});
    for (const std::string_view name : split(folded, ';')) {
      stack.frames.emplace_back(name);
      placed.frames.push_back({.place = {std::string(name)}, .is_users = true});
    }
  }
  profile.sites = sites_of(profile.placed);
  return made;
}

CaseDiff explained(const Case& base, const Case& head) {
  CaseDiff diff{.verdict = Verdict::slower};
  diff.base = base.processes[0].samples[0];
  diff.head = head.processes[0].samples[0];
  explain_change({base, head, {}, Metric()}, diff);
  return diff;
}

// "hot_function parse; unexplained"
std::string causes(const Case& base, const Case& head) {
  std::vector<std::string> all;
  for (const Finding& found : explained(base, head).findings)
    all.push_back(join({kind_of(found), found.source ? found.source->function : ""}, " "));
  return join(all, "; ");
}

}  // namespace

TEST_CASE("work with the timer stopped is no cause") {
  const Case head = sampled({{"bench;prepare", 400}, {"bench;timed", 75}}, 75);
  for (const double before : {5, 20, 50, 400, 900}) {
    CAPTURE(before);
    const Case base = sampled({{"bench;prepare", before}, {"bench;timed", 50}}, 50);
    CHECK(causes(base, head) == "hot_function timed");
    CHECK(*explained(base, head).findings[0].share == doctest::Approx(1));
  }
}

TEST_CASE("a function that runs both timed and untimed is told by its callers") {
  CHECK(causes(sampled({{"b;fill;sort", 10}, {"b;run;sort", 20}, {"b;run;scan", 20}}, 40),
               sampled({{"b;fill;sort", 300}, {"b;run;sort", 20}, {"b;run;scan", 60}}, 80)) ==
        "hot_function scan");
}

TEST_CASE("waits for a CPU while the timer is stopped hide no cause") {
  Case base = sampled({{"bench;prepare", 50}, {"bench;timed", 50}}, 50);
  Case head = sampled({{"bench;prepare", 400}, {"bench;timed", 75}}, 75);
  for (Case* side : {&base, &head}) side->profile->totals["wall_seconds"] *= 2.2;
  CHECK(causes(base, head) == "hot_function timed");
}

TEST_CASE("untimed system calls are no cause") {
  const Case base = sampled({{"bench;prepare", 200}, {"bench;timed", 50}}, 50);
  Case head = sampled({{"bench;prepare", 200}, {"bench;timed", 75}}, 75);
  Profile& profile = *head.profile;
  profile.syscalls["write"] = 50'000;
  profile.kernel_seconds["write"] = 0.3;
  profile.totals["cpu_seconds"] = profile.totals["wall_seconds"] += 0.3;
  profile.placed.push_back({Spent::syscall, "write", profile.placed[0].frames, 0.3});
  CHECK(causes(base, head) == "hot_function timed");
}

TEST_CASE("where the timed work cannot be told, nothing is named") {
  SUBCASE("it is in one function with the rest") {
    const CaseDiff diff = explained(sampled({{"bench", 70}}, 50), sampled({{"bench", 475}}, 75));
    REQUIRE(diff.findings.size() == 1);
    CHECK(contains(diff.findings[0].message, "timer is stopped"));
  }
  SUBCASE("either call fits") {
    CHECK(causes(sampled({{"bench;a", 50}, {"bench;b", 50}}, 50),
                 sampled({{"bench;a", 80}, {"bench;b", 75}}, 75)) == "unexplained");
  }
  SUBCASE("a stored profile has no whole stacks") {
    Case base = sampled({{"bench;prepare", 20}, {"bench;timed", 50}}, 50);
    Case head = sampled({{"bench;prepare", 400}, {"bench;timed", 75}}, 75);
    base.profile->placed = head.profile->placed = {};
    CHECK(causes(base, head) == "unexplained");
  }
}

TEST_CASE("a harness's warm-up is not untimed work") {
  Case base = sampled({{"bench;work", 100}}, 50), head = sampled({{"bench;work", 150}}, 75);
  base.profile->totals["unreported_seconds"] = head.profile->totals["unreported_seconds"] = 0.1;
  CHECK(causes(base, head) == "hot_function work");
}

TEST_CASE("a function that is no longer inlined is no new call") {
  const Case base = sampled({{"main;parse", 40}});
  const Case head = sampled({{"main;parse", 2}, {"main;parse;statements", 48}});
  CHECK(causes(base, head) == "hot_function parse");
  CHECK(contains(explained(base, head).findings[0].message, "40.0 ms -> 50.0 ms"));
  CHECK(contains(explained(base, head).findings[0].message, "the base has inlined"));
  CHECK(causes(base, sampled({{"main;parse", 40}, {"main;parse;check", 48}})) ==
        "hot_function check");
}

TEST_CASE("layout is the cause only if nothing but addresses changed") {
  const Case base = sampled({{"main;count", 40}});
  Case head = sampled({{"main;count", 44}});
  MachineCodeDiff code{.same = {{"main", 0}, {"count", 32}}};
  const auto first = [&] {
    head.profile->machine_code = code;
    return kind_of(explained(base, head).findings[0]);
  };
  CHECK(first() == "layout");
  SUBCASE("it did not move") {
    code.same["count"] = 0;
  }
  SUBCASE("code that was not sampled changed") {
    code.changed = {"set_up"};
  }
  SUBCASE("it takes far longer") {
    head = sampled({{"main;count", 400}});
  }
  CHECK(first() == "hot_function");
}

TEST_CASE("a finding under a changed line is listed if it names more") {
  const Place line{"unique", "arrays/sets.py", 3};
  std::vector<Finding> findings{
      {.kind = FindingKind::changed_code, .message = "unique", .share = 1, .source = line},
      {.kind = FindingKind::hot_function, .share = 1, .source = line}};
  findings[1].with("function", "unique (sets.py)");
  CHECK(listed(findings).size() == 1);
  findings[1].with("callee", "insert_hashed");
  CHECK(listed(findings).size() == 2);
}

TEST_CASE("a producer gives the compiler, the flags and the macros") {
  const BuildWords gcc("GNU C17 12.2.0 -march=x86-64 -g1 -O1 -O2 -fada-spec-parent=-DN=2");
  CHECK(gcc.compiler == "GCC 12.2.0");
  CHECK(join(gcc.flags, " ") == "-O2 -march=x86-64");
  CHECK(join(gcc.defines, " ") == "-DN=2");
  const BuildWords clang("clang version 14.0.6 /usr/bin/clang -D N=2 -U NDEBUG -c a.c");
  CHECK(clang.compiler == "clang version 14.0.6");
  CHECK(join(clang.defines, " ") == "-DN=2 -UNDEBUG");
}
