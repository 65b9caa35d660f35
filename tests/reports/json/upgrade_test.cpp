#include "reports/json/upgrade.hpp"

#include <doctest/doctest.h>

namespace slowdiff {
namespace {

Figures upgraded_references(Figures stored, double wall_seconds, double preemptions) {
  const ProcessRun process{.samples = {wall_seconds},
                           .cpu_samples = {0.1},
                           .counter_samples = {{"context_switches", {2 + preemptions}},
                                               {"voluntary_context_switches", {2}}},
                           .references = std::move(stored)};
  Report report{.cases = {{.processes = {process}}}};
  upgrade(report);
  return report.cases[0].processes[0].references;
}

TEST_CASE("a missing load reference is derived from preemptions") {
  CHECK(upgraded_references({{"compute", 1e-5}}, 0.2, 25).at("load") == 2);
  CHECK(upgraded_references({{"compute", 1e-5}}, 0.2, 1).at("load") == 1);
  CHECK(upgraded_references({{"load", 1.5}}, 0.2, 25).at("load") == 1.5);
  CHECK(upgraded_references({}, 0.2, 25).empty());
}

TEST_CASE("missing rows of GPU work are derived from the list of kernels") {
  Report report{.cases = {{.gpu = GpuActivity{.kernels = {{"gemm", 4, 2e-3}}}}}};
  upgrade(report);
  upgrade(report);
  const std::vector<WorkTotal>& work = report.cases[0].gpu->work;
  REQUIRE(work.size() == 1);
  CHECK((work[0].name == "gemm" && work[0].count == 4 && work[0].seconds == 2e-3));
}

TEST_CASE("what only a note told becomes a field") {
  const std::string warning = "Warning: this is the time of a whole process of pytest";
  Report report{.cases = {{.notes = {"the trace has no profiler steps, so it is one sample"}},
                          {.notes = {warning, "another"}}}};
  upgrade(report);
  CHECK(report.cases[0].whole_trace);
  CHECK_FALSE(report.cases[1].whole_trace);
  CHECK(report.cases[1].suspect == warning);
  CHECK(report.cases[1].notes == std::vector<std::string>{"another"});
}

}  // namespace
}  // namespace slowdiff
