// The stand-in's times are not judged, so the rules for times are tested here on made-up ones.
#include "tools/gpu/judge.hpp"

#include <doctest/doctest.h>

#include "support/json_text.hpp"

namespace slowdiff::gpu_check {
namespace {

Case traced_case(std::uint64_t kernels) {
  const ProcessRun process{.cold = {{"context", 0.2}},
                           .samples = {1e-3},
                           .gpu_samples = {1e-3},
                           .launch_samples = {5e-6}};
  return {.scenario = "overhead",
          .processes = {process},
          .gpu = GpuActivity{.calls = 10, .has_device_events = true, .kernel_count = kernels}};
}

TEST_CASE("instruments that agree pass") {
  CHECK(judge_times({.launch = 4e-6, .wall = 1.02e-3, .events = 1e-3, .cupti = 0.99e-3}, true)
            .empty());
}

TEST_CASE("a wall time that did not wait for the device fails") {
  CHECK(judge_times({.wall = 6e-6, .events = 1e-3}, false).size() == 1);
  CHECK(judge_times({.wall = 6e-6, .cupti = 1e-3}, false).size() == 1);
}

TEST_CASE("events may span idle time only where the host is the bottleneck") {
  const Times times{.launch = 0.9e-3, .wall = 1e-3, .events = 1e-3, .cupti = 0.1e-3};
  CHECK(judge_times(times, false).empty());
  CHECK_FALSE(judge_times(times, true).empty());
}

TEST_CASE("a planted fault needs its verdict, and all that is asked of its first finding") {
  const Value fault = parse_json(
      R"({"kind": "gpu_kernel", "says": "negate", "cause": "launch", "launch": "grid"})", "fault");
  Finding found{FindingKind::gpu_kernel, "kernel negate: 1 us -> 9 us per call"};
  found.with("cause", "launch").with("launch", Value::object().set("grid", 1));
  CHECK(judge_fault({.verdict = Verdict::slower, .findings = {found}}, fault).empty());
  CHECK(judge_fault({.verdict = Verdict::inconclusive, .findings = {found}}, fault).size() == 1);
  const Finding other{FindingKind::gpu_idle, "GPU idle"};
  CHECK(judge_fault({.verdict = Verdict::slower, .findings = {other, found}}, fault).size() == 4);
}

TEST_CASE("a planted fault needs its change of code, at its line") {
  const Value fault = parse_json(R"({"code": "spills", "line": "a.cu:7"})", "fault");
  Finding time{FindingKind::gpu_kernel}, code{FindingKind::kernel_code};
  CHECK(judge_fault({.verdict = Verdict::slower, .findings = {time}}, fault).size() == 2);
  code.with("change", "spills").source = Place{"f", "src/a.cu", 9};
  CHECK(judge_fault({.verdict = Verdict::slower, .findings = {time, code}}, fault).size() == 1);
  code.source->line = 7;
  CHECK(judge_fault({.verdict = Verdict::slower, .findings = {time, code}}, fault).empty());

  const Value unchanged = parse_json(R"({"code": "same"})", "fault");
  CHECK(judge_fault({.verdict = Verdict::slower, .findings = {time}}, unchanged).size() == 1);
  time.with("code", "same");
  CHECK(judge_fault({.verdict = Verdict::slower, .findings = {time}}, unchanged).empty());
}

TEST_CASE("one launch too few fails") {
  CHECK(judge_outcome(traced_case(10), {}).empty());
  CHECK(judge_outcome(traced_case(9), {}) ==
        Faults{"CUPTI saw 9 kernels in 10 calls, and each makes 1"});
}

TEST_CASE("a case that must be refused fails by passing") {
  Case singular = traced_case(10);
  const std::string file = "kernels/gesv/gpu_check.json";
  const Value document = read_json_file(file);
  const Field rules = Field(document, file)["expect"];
  CHECK(expectation_for(singular, rules).status == Status::ok);
  singular.params["matrix"] = {"singular"};
  const Expectation expected = expectation_for(singular, rules);
  CHECK(judge_outcome(singular, expected).size() == 1);
  singular.status = Status::failed;
  singular.reason = "matrix 2 is singular: pivot 7 is zero";
  CHECK(judge_outcome(singular, expected).empty());
}

TEST_CASE("the PyTorch trace needs its kernels, its ranges and its copy") {
  Case traced = traced_case(26);
  CHECK(judge_torch_trace(traced).size() == 3);
  traced.gpu->kernels = {{"fill", 1}, {"add", 25}};
  traced.gpu->ranges = {{"step", 25}};
  traced.gpu->copy_bytes = 4 << 20;
  CHECK(judge_torch_trace(traced).empty());
}

TEST_CASE("trials are as many as fit into the time, and are judged by their number") {
  const auto trials_of = [](double seconds_each) {
    double left = 215;
    const auto trial = [&](int number) {
      left -= seconds_each;
      return std::optional(number == 3 ? Verdict::inconclusive : Verdict::slower);
    };
    const Trials trials = run_trials(trial, [&] { return left; });
    CHECK(left > 0);
    return trials;
  };
  CHECK(trials_of(6).done == 20);
  const Trials slow_start = trials_of(25);
  CHECK(slow_start.done == 8);
  CHECK(judge_trials(slow_start, true).empty());
  CHECK(judge_trials(slow_start, false) == Faults{"none may be slower"});
  CHECK(judge_trials(trials_of(80), true) == Faults{"it needs 5 trials; go on with --resume"});
  CHECK(judge_trials({.done = 20, .slower = 17}, true) == Faults{"at least 18 must be slower"});
  CHECK(judge_trials({.done = 20, .unmeasured = 1}, false) == Faults{"1 were not measured"});
}

TEST_CASE("a commit needs its verdict, and its line first") {
  CaseDiff compared{.verdict = Verdict::slower, .findings = {{FindingKind::gpu_kernel}}};
  CHECK(judge_commit(compared, "") == Faults{"the verdict is slower"});
  CHECK(judge_commit(compared, "a.cu:7") == Faults{"the first finding is not at a.cu:7"});
  compared.findings[0].source = Place{"f", "a.cu", 7};
  CHECK(judge_commit(compared, "a.cu:7").empty());
}

TEST_CASE("the nvbench diff needs both verdicts, and the kernel as the cause") {
  Diff diff{.cases = {{.verdict = Verdict::slower}, {.verdict = Verdict::same}}};
  CHECK(judge_nvbench_diff(diff).size() == 3);
  std::swap(diff.cases[0], diff.cases[1]);
  diff.cases[1].findings = {{FindingKind::gpu_kernel}};
  CHECK(judge_nvbench_diff(diff).empty());
}

}  // namespace
}  // namespace slowdiff::gpu_check
