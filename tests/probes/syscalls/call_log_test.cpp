#include "probes/syscalls/call_log.hpp"

#include <doctest/doctest.h>
#include <sys/syscall.h>

using namespace slowdiff;

namespace {

constexpr std::uint64_t ms = 1'000'000;

LoggedCall waits(std::uint64_t number, std::uint64_t from_ms, std::uint64_t to_ms) {
  return {.number = number,
          .entry_ns = from_ms * ms,
          .exit_ns = to_ms * ms,
          .blocked_ns = (to_ms - from_ms) * ms};
}

LoggedCall quick(std::uint64_t number, std::uint64_t just_before_ms) {
  return {.number = number,
          .entry_ns = just_before_ms * ms - 200,
          .exit_ns = just_before_ms * ms - 100};
}

Profile summary(std::vector<LoggedCall> first, std::vector<LoggedCall> second) {
  const CallLog log{.threads = {{.calls = std::move(first)},
                                {.parent = 0, .start_ns = ms, .calls = std::move(second)}}};
  Profile profile;
  summarise_calls(log, {{.begin_ns = 1, .end_ns = 100 * ms, .calls = 1}}, profile);
  return profile;
}

}  // namespace

TEST_CASE("a parent that waits for a busy child is not waiting") {
  const Profile profile = summary({waits(SYS_wait4, 2, 90)}, {quick(SYS_exit_group, 90)});
  CHECK(profile.waiting_seconds.empty());
  CHECK(profile.blocks.at("wait4") == 1);
}

TEST_CASE("a wait is followed to the thread that ended it") {
  const Profile profile =
      summary({waits(SYS_read, 2, 90)}, {waits(SYS_clock_nanosleep, 10, 60), quick(SYS_write, 90)});
  REQUIRE(profile.waiting_seconds.size() == 1);
  CHECK(profile.waiting_seconds.at("clock_nanosleep") == doctest::Approx(0.05));
}

TEST_CASE("a helper's sleeps are not blamed, nor is it taken to have ended a wait") {
  const Profile profile = summary({waits(SYS_recvfrom, 2, 90)},
                                  {waits(SYS_clock_nanosleep, 2, 40), quick(SYS_write, 41),
                                   waits(SYS_clock_nanosleep, 41, 99)});
  REQUIRE(profile.waiting_seconds.size() == 1);
  CHECK(profile.waiting_seconds.at("recvfrom") == doctest::Approx(0.088));
}

TEST_CASE("the ticks of Go's monitor hold nothing up, though it wakes a thread") {
  const auto waits_with = [](const char* leaf) {
    LoggedCall sleep = waits(SYS_nanosleep, 2, 80), wake = quick(SYS_futex, 90);
    sleep.stack = 0;
    wake.only_wakes = true;
    const CallLog log{.threads = {{.calls = {waits(SYS_futex, 2, 90)}},
                                  {.parent = 0, .start_ns = ms, .calls = {sleep, wake}}},
                      .stacks = {{PlacedFrame{.place = {.function = leaf}}}}};
    Profile profile;
    summarise_calls(log, {{.begin_ns = 1, .end_ns = 100 * ms, .calls = 1}}, profile);
    return profile.waiting_seconds;
  };
  CHECK(waits_with("runtime.usleep.abi0").empty());
  CHECK(waits_with("poll_for_work").contains("nanosleep"));
}

TEST_CASE("a wait that timed out was ended by nobody") {
  LoggedCall wait = waits(SYS_futex, 2, 90);
  wait.timed_out = true;
  CHECK(summary({wait}, {quick(SYS_write, 90)}).waiting_seconds.contains("futex"));
}

TEST_CASE("counts are per call, and tracing that stopped early leaves lower bounds") {
  CallLog log{.threads = {{.calls = {quick(SYS_writev, 1), quick(SYS_writev, 2),
                                     quick(SYS_getpid, 3), quick(SYS_writev, 12)}}},
              .untraced = IoCounts{.writes = 1000},
              .stop_ns = 15 * ms};
  const Region whole{.begin_ns = 1, .end_ns = 10 * ms, .calls = 2};
  const Region in_part{.begin_ns = 11 * ms, .end_ns = 20 * ms, .calls = 2};
  Profile profile;
  SUBCASE("a whole region is preferred") {
    summarise_calls(log, {whole, in_part}, profile);
    CHECK(profile.syscalls_counted == "all");
    CHECK(profile.syscalls == std::map<std::string, double>{{"getpid", 0.5}, {"writev", 1}});
  }
  SUBCASE("the kernel's count of writes makes up the rest") {
    summarise_calls(log, {{.begin_ns = 1, .end_ns = 20 * ms, .calls = 1}}, profile);
    CHECK(profile.syscalls_counted == "cut_short");
    CHECK(profile.syscalls.at("writev") == 1003);
  }
}
