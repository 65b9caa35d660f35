#include "app/workers/tree_usage.hpp"

#include <doctest/doctest.h>

namespace slowdiff {
namespace {

constexpr pid_t server = 10;
constexpr pid_t child = 11;

TEST_CASE("a child that a fork server starts and reaps within a sample is counted") {
  const TreeUsage before{{server, {.cpu_seconds = 0.5, .reaped_user_seconds = 1}}};
  const TreeUsage after{
      {server, {.cpu_seconds = 0.51, .reaped_user_seconds = 1.2, .reaped_system_seconds = 0.05}}};
  const Sample used = used_since(before, after);
  CHECK(used.cpu == doctest::Approx(0.26));
  CHECK(used.system == doctest::Approx(0.05));
}

TEST_CASE("what a child used before the sample is not counted again when it ends") {
  const Usage running{.cpu_seconds = 3, .page_faults = 700};
  const Sample by_server = used_since({{server, {}}, {child, running}},
                                      {{server, {.reaped_user_seconds = 3.1, .page_faults = 720}}});
  CHECK(by_server.cpu == doctest::Approx(0.1));
  CHECK(by_server.page_faults == 20);
  // The worker has reaped it, and reports all 3.1 s itself.
  CHECK(used_since({{child, running}}, {}).cpu == doctest::Approx(-3));
}

}  // namespace
}  // namespace slowdiff
