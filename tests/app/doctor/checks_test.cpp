#include <doctest/doctest.h>

#include <cerrno>
#include <set>

#include "app/doctor/checks.hpp"

using namespace slowdiff;

namespace {

Check check_named(const Examination& found, const std::string& name) {
  for (const auto& group : {ability_checks(found), noise_checks(found)}) {
    for (const Check& check : group) {
      if (check.name == name) return check;
    }
  }
  FAIL("no check " << name);
  return {};
}

}  // namespace

TEST_CASE("each source of noise is a warning with a remedy, and unknown where it cannot be seen") {
  const Examination noisy{.environment = {{"cpu.governor", "powersave"},
                                          {"cpu.turbo", "on"},
                                          {"cpu.smt", "on"},
                                          {"cpu.quota", "2"},
                                          {"cpu.count", "16"},
                                          {"os.aslr", "off"},
                                          {"memory.huge_pages", "always"}},
                          .busy_share = 0.5,
                          .steal_share = 0.1};
  const Examination quiet{.environment = {{"cpu.governor", "performance"},
                                          {"cpu.turbo", "off"},
                                          {"cpu.smt", "off"},
                                          {"os.aslr", "on"},
                                          {"memory.huge_pages", "madvise"}},
                          .busy_share = 0.01,
                          .steal_share = 0};
  for (const Check& check : noise_checks(noisy)) {
    CAPTURE(check.name);
    CHECK(check.health == Health::warning);
    CHECK_FALSE(check.remedy.empty());
    CHECK(check_named(quiet, check.name).health == Health::ok);
    if (check.name != "cpu_quota") CHECK(check_named({}, check.name).health == Health::unknown);
  }
}

TEST_CASE("each way to lack a GPU has its own remedy") {
  std::set<std::string> remedies;
  for (const char* state : {"no_toolkit", "no_driver", "old_driver", "no_device", "broken"}) {
    remedies.insert(check_named({.gpu = {state, "why"}}, "gpu").remedy);
  }
  CHECK(remedies.size() == 5);
}

TEST_CASE("a forbidden probe is put down to the kernel's setting, or else to a container") {
  Examination found{.ptrace_error = EPERM, .perf_error = EACCES};
  CHECK(check_named(found, "ptrace").remedy.ends_with("SYS_PTRACE"));
  CHECK(check_named(found, "perf_events").remedy.ends_with("PERFMON"));
  found.ptrace_scope = "2";
  found.perf_event_paranoid = "4";
  CHECK(check_named(found, "ptrace").remedy.ends_with("ptrace_scope=1"));
  CHECK(check_named(found, "perf_events").remedy.find("perf_event_paranoid=2") !=
        std::string::npos);
}
