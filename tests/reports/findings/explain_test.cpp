#include "reports/findings/causes/explain.hpp"

#include <doctest/doctest.h>

#include <random>

#include "reports/model/names.hpp"
#include "reports/stats/metric.hpp"

using namespace slowdiff;

namespace {

constexpr double ms = 1e-3;

void add_libraries(Profile& profile, const std::vector<SampledStack>& stacks) {
  for (const SampledStack& stack : stacks) {
    if (!stack.library.empty()) profile.libraries[stack.frames.back()] = stack.library;
  }
}

// A case that spends its time in `stacks`, in the kernel and waiting, as the probes would see it.
Case side(std::vector<SampledStack> stacks, double kernel = 0, double waiting = 0) {
  double cpu = kernel;
  for (const SampledStack& stack : stacks) cpu += stack.seconds;
  Case made;
  made.processes.push_back({.samples = std::vector(40, cpu + waiting),
                            .cpu_samples = std::vector(40, cpu),
                            .peak_memory_bytes = 1 << 20});
  made.counters = {{"user_seconds", cpu - kernel}, {"system_seconds", kernel}, {"page_faults", 50}};
  made.profile = Profile{.syscalls = {{"read", 10}},
                         .syscalls_counted = "all",
                         .sample_seconds = cpu / 600,
                         .totals = {{"cpu_seconds", cpu}, {"wall_seconds", cpu + waiting}}};
  add_libraries(*made.profile, stacks);
  made.profile->stacks = std::move(stacks);
  return made;
}

SampledStack in(const char* function, double milliseconds, const char* library = "") {
  return {{"main", function}, library, milliseconds * ms};
}

void add_python(Case& measured, std::vector<SampledStack> stacks) {
  add_libraries(*measured.profile, stacks);
  measured.profile->python_sample_seconds = measured.profile->sample_seconds;
  measured.profile->python_stacks = std::move(stacks);
}

struct Comparison {
  Case base = side({in("work", 10)});
  Case head = side({in("work", 10)});
  std::vector<Change> environment;
  Metric metric;
  CaseDiff diff{.verdict = Verdict::slower};

  const std::vector<Finding>& findings() {
    if (!diff.base) diff.base = estimate(base, metric)->median;
    if (!diff.head) diff.head = estimate(head, metric)->median;
    diff.findings.clear();
    explain_change({base, head, environment, metric}, diff);
    return diff.findings;
  }

  Finding first() { return findings().at(0); }
};

bool says(const Finding& finding, const char* kind, const char* words) {
  INFO(kind_of(finding), ": ", finding.message);
  const bool right = kind_of(finding) == kind && finding.message.find(words) != std::string::npos;
  WARN(right);
  return right;
}

}  // namespace

TEST_CASE_FIXTURE(Comparison, "functions are ranked by time added, not by share or ratio") {
  base = side({in("large", 50), in("medium", 10), in("tiny", 0.1)});
  head = side({in("large", 50), in("medium", 30), in("tiny", 5)});
  REQUIRE(findings().size() == 2);
  CHECK(says(first(), "hot_function", "medium: 10.0 ms -> 30.0 ms"));
  CHECK(*first().share == doctest::Approx(0.8).epsilon(0.01));
  CHECK(diff.stacks.size() == 3);

  std::swap(base, head);
  diff = {.verdict = Verdict::faster};
  CHECK(says(first(), "hot_function", "medium: 30.0 ms -> 10.0 ms"));
  CHECK(says(first(), "hot_function", "saved"));
}

TEST_CASE_FIXTURE(Comparison, "a probe pass on a slower machine blames nothing more") {
  head = side({in("work", 10), in("check", 2)});
  for (SampledStack& stack : head.profile->stacks) stack.seconds *= 1.5;
  head.profile->totals = {{"cpu_seconds", 18 * ms}, {"wall_seconds", 18 * ms}};
  REQUIRE(findings().size() == 1);
  CHECK(says(first(), "hot_function", "check"));
}

TEST_CASE_FIXTURE(Comparison, "time in the C library goes to its caller") {
  head = side({in("work", 10), {{"main", "snapshot", "memcpy"}, "library.libc", 5 * ms}});
  CHECK(first().evidence.find("function")->text() == "snapshot");
  CHECK(says(first(), "hot_function", "mostly in memcpy"));
}

TEST_CASE_FIXTURE(Comparison, "more launches come before the driver's time that they take") {
  const auto launching = [](std::uint64_t launches) {
    const auto count = static_cast<double>(launches);
    Case made = side({{{"main", "cuLaunchKernel", "[libcuda]"}, "library.libcuda", count * ms}});
    const double busy = 0.5 * count * ms;
    made.gpu = GpuActivity{.calls = 1,
                           .span_seconds = 2 * busy,
                           .has_device_events = true,
                           .busy_seconds = busy,
                           .work = {{.name = "scale", .count = launches, .seconds = busy}}};
    return made;
  };
  base = launching(1);
  head = launching(100);
  CHECK(says(first(), "gpu_kernel", "1 -> 100 launches"));
  CHECK(says(findings().back(), "hot_function", "libcuda"));
}

TEST_CASE_FIXTURE(Comparison, "a Python function names the extension's function under it") {
  std::vector<SampledStack> stacks{in("work", 10)};
  for (const char* leaf : {"PyLong_AsLong", "list_extend", "PyType_IsSubtype"}) {
    stacks.push_back({{"main", "recursive_store", leaf}, "", 10 * ms});
  }
  head = side(stacks);
  head.profile->libraries["recursive_store"] = "library.libtorch";
  add_python(base, {in("convert (a.py)", 10)});
  add_python(head, {in("convert (a.py)", 40)});
  CHECK(says(first(), "hot_function", "mostly in recursive_store in libtorch"));
}

TEST_CASE_FIXTURE(Comparison, "a new version of a Python package is blamed only for its own time") {
  head = side({in("work", 30)});
  add_python(base, {in("load (io.py)", 10, "package.yaml")});
  add_python(head, {in("load (io.py)", 30, "package.yaml")});
  environment = {{"package.yam", "1.0", "2.0"}};
  CHECK(says(first(), "hot_function", "load (io.py) in yaml"));
  environment = {{"package.yaml", "5.0", "6.0"}};
  CHECK(says(first(), "environment", "package.yaml: 5.0 -> 6.0; time in yaml"));
  environment.push_back({"package.accelerator", "1.0", std::nullopt});
  CHECK(says(first(), "hot_function", "load (io.py) in yaml"));
}

TEST_CASE_FIXTURE(Comparison, "time spread over many functions goes to their common caller") {
  std::vector<SampledStack> stacks{in("work", 10)};
  for (const char* leaf : {"a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"}) {
    stacks.push_back({{"main", "convert", leaf}, "", ms});
  }
  head = side(stacks);
  CHECK(says(first(), "hot_function", "convert and what it calls"));
}

TEST_CASE_FIXTURE(Comparison, "hardware counters are quoted where both sides have them") {
  head = side({in("work", 30)});
  base.profile->totals["cache_misses"] = 1e4;
  head.profile->totals["cache_misses"] = 1e6;
  CHECK(says(first(), "hot_function", "cache misses"));
}

TEST_CASE_FIXTURE(Comparison, "kernel time goes to the calls or the faults that account for it") {
  head = side({in("work", 10)}, 8 * ms);
  SUBCASE("calls") {
    head.profile->syscalls["sendto"] = 4000;
    head.profile->kernel_seconds["sendto"] = 9 * ms;
    head.counters["page_faults"] = 60;
    CHECK(says(first(), "syscalls", "sendto: 0 -> "));
    CHECK(findings().size() == 1);
  }
  SUBCASE("faults, with the calls that free their pages") {
    head.profile->syscalls["munmap"] = 30;
    head.profile->kernel_seconds["munmap"] = 3 * ms;
    head.counters["page_faults"] = 8000;
    head.processes[0].peak_memory_bytes = 64 << 20;
    CHECK(says(first(), "page_faults", "50 -> "));
    CHECK(says(findings().back(), "memory", "64"));
  }
  SUBCASE("calls whose time the timer's ticks gave to user code") {
    head = side({in("work", 18)});
    base.profile->sample_seconds = head.profile->sample_seconds = std::nullopt;
    head.profile->syscalls["write"] = 20000;
    CHECK(says(first(), "syscalls", "write"));
  }
  SUBCASE("calls that all took longer in the probe, as on a busy machine, are not it") {
    for (const char* name : {"mmap", "openat", "close", "fstat", "mprotect"}) {
      base.profile->syscalls[name] = head.profile->syscalls[name] = 20;
      base.profile->kernel_seconds[name] = 1 * ms;
      head.profile->kernel_seconds[name] = 3 * ms;
    }
    CHECK(kind_of(first()) == "unexplained");
    head.profile->kernel_seconds["openat"] = 11 * ms;
    CHECK(says(first(), "syscalls", "openat"));
  }
  SUBCASE("neither") {
    head.profile->syscalls["getpid"] = 2;
    CHECK(kind_of(first()) == "unexplained");
  }
}

TEST_CASE_FIXTURE(Comparison, "waiting is named by its call, and only a measured wait is") {
  head = side({in("work", 10)}, 0, 5 * ms);
  CHECK(kind_of(first()) == "unexplained");
  head.profile->waiting_seconds["fsync"] = 6 * ms;
  CHECK(says(first(), "waiting", "fsync"));
  metric = "cpu";
  head = side({in("work", 12)}, 0, 50 * ms);
  diff = {.verdict = Verdict::slower};
  CHECK(kind_of(first()) == "hot_function");
}

TEST_CASE_FIXTURE(Comparison, "on a busy machine, the wait for a CPU is charged to the work") {
  base = side({in("work", 10)}, 0, 20 * ms);
  head = side({in("work", 15)}, 0, 30 * ms);
  REQUIRE(findings().size() == 1);
  CHECK(says(first(), "hot_function", "all of the 15.0 ms"));
  CHECK(first().evidence.find("split")->find("user_seconds")->number() == doctest::Approx(5 * ms));
}

TEST_CASE_FIXTURE(Comparison, "a change of environment is promoted only where the time went") {
  environment = {{"blas.kernel", "Zen", "Prescott"},
                 {"env.OPENBLAS_CORETYPE", std::nullopt, "Prescott"},
                 {"library.libz", "1.2", "1.3"}};
  head = side({in("work", 20)});
  CHECK(findings().size() == 1);
  CHECK(kind_of(first()) == "hot_function");

  diff = {.verdict = Verdict::slower};
  base = side({in("gemm_ZEN", 10, "library.libopenblas")});
  head = side({in("gemm_PRESCOTT", 30, "library.libopenblas")});
  CHECK(says(first(), "environment", "OPENBLAS_CORETYPE: unset -> Prescott"));

  base = side({in("inflate", 10, "library.libz")});
  head = side({in("inflate", 30, "library.libz")});
  CHECK(says(first(), "environment", "library.libz: 1.2 -> 1.3"));
}

TEST_CASE_FIXTURE(Comparison, "an extension belongs to the package whose folder holds it") {
  environment = {{"package.arrays", "1.0", "2.0"}};
  base = side({in("add", 10, "library._loops")});
  head = side({in("add", 30, "library._loops")});
  CHECK(kind_of(first()) == "hot_function");

  diff = {.verdict = Verdict::slower};
  head.profile->extensions["arrays/core/_loops.cpython-311-x86_64-linux-gnu.so"] = 1;
  CHECK(says(first(), "environment", "package.arrays: 1.0 -> 2.0"));
  environment = {{"package.other", "1.0", "2.0"}};
  CHECK(kind_of(first()) == "hot_function");
}

TEST_CASE_FIXTURE(Comparison, "a locale is blamed for strcoll, but not for memcpy") {
  environment = {{"env.LC_ALL", "C", "en_US.UTF-8"}};
  head = side({in("work", 10), in("memcpy", 10, "library.libc")});
  CHECK(kind_of(first()) == "hot_function");
  head = side({in("work", 10), in("strcoll_l", 10, "library.libc")});
  CHECK(says(first(), "environment", "LC_ALL"));
}

TEST_CASE_FIXTURE(Comparison, "a slow tail leads where only the mean moved") {
  for (int i = 0; i < 4; ++i) head.processes[0].samples[i] = 30 * ms;
  diff.statistic = "mean";
  diff.head = 12 * ms;
  CHECK(says(first(), "tail", "0.0% -> 10.0%"));
}

TEST_CASE_FIXTURE(Comparison, "with no profile there is still a finding, and it says why") {
  head = side({in("work", 20)});
  base.profile = head.profile = std::nullopt;
  environment = {{"library.libz", "1.2", "1.3"}};
  CHECK(says(first(), "unexplained", "--no-explain"));
  CHECK(says(first(), "unexplained", "library.libz"));
  diff.verdict = Verdict::inconclusive;
  CHECK(findings().empty());
}

TEST_CASE_FIXTURE(Comparison, "other metrics are explained too") {
  head = side({in("work", 20)});
  SUBCASE("memory") {
    metric = "memory";
    head.processes[0].peak_memory_bytes = 2 << 20;
    CHECK(says(first(), "memory", "peak memory"));
  }
  SUBCASE("a rate, by the time behind it") {
    metric = "items_per_second";
    diff.base = 100;
    diff.head = 50;
    CHECK(says(first(), "hot_function", "work"));
  }
}

TEST_CASE_FIXTURE(Comparison, "noise in unchanged code backs nothing") {
  std::mt19937 random(1);
  const auto jitter = [&](double value) {
    return value * std::uniform_real_distribution(0.7, 1.4)(random);
  };
  const auto noisy = [&] {
    Case made = side({in("a", jitter(10)), in("b", jitter(3)), in("c", jitter(0.5))}, jitter(ms),
                     jitter(2 * ms));
    made.counters["page_faults"] = jitter(500);
    made.profile->syscalls["futex"] = jitter(jitter(jitter(100)));
    made.profile->waiting_seconds["futex"] = jitter(jitter(2 * ms));
    return made;
  };
  environment = {{"library.libc", "a", "b"}};
  for (int trial = 0; trial < 200; ++trial) {
    base = noisy();
    head = noisy();
    diff = {.verdict = Verdict::inconclusive};
    REQUIRE(findings().empty());
  }
  base = side({in("work", 10)});
  head = side({in("work", 10), in("added", 2)});
  diff = {.verdict = Verdict::inconclusive};
  CHECK(says(first(), "hot_function", "added"));
}

TEST_CASE_FIXTURE(Comparison,
                  "threads that end before they are sampled are not the kernel's time") {
  // The samples see 10 ms of each side, and the kernel's own split puts the rest in user code.
  head = side({in("work", 50)}, 1 * ms);
  head.profile->stacks = base.profile->stacks;
  head.profile->totals["unsampled_seconds"] = 45 * ms;
  const Value split = *first().evidence.find("split");
  CHECK(split.find("kernel_seconds")->number() == doctest::Approx(1 * ms));
  CHECK(split.find("user_seconds")->number() == doctest::Approx(40 * ms));
}
