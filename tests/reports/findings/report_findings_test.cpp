#include "reports/findings/report/report_findings.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <cstdlib>
#include <functional>

#include "support/units.hpp"

#include "reports/model/names.hpp"

using namespace slowdiff;

namespace {

using Values = std::vector<double>;
using Curve = std::function<double(double)>;

const Values doubling{64, 128, 256, 512, 1024, 2048, 4096, 8192};
const Values even{100, 200, 300, 400, 500, 600, 700, 800};
const Values wide{1, 1e3, 1e6, 1e9};

Case timed(const std::string& id, double seconds) {
  return {.id = id,
          .scenario = "s",
          .seconds = Estimate{seconds, Interval{seconds * 0.98, seconds * 1.02}}};
}

void add_sweep(Report& report, const Values& values, const Curve& microseconds,
               const Params& others = {}) {
  for (const double value : values) {
    Case measured = timed("s", 1e-6 * microseconds(value));
    measured.params = others;
    measured.params["n"] = {plain_number(value), value};
    for (const auto& [name, param] : measured.params) {
      measured.id += (measured.id == "s" ? "/" : ",") + name + "=" + param.text;
    }
    report.cases.push_back(measured);
  }
}

std::vector<Finding> of_kind(const std::string& kind, const Report& report) {
  std::vector<Finding> findings = report_findings(report);
  std::erase_if(findings, [&](const Finding& finding) { return kind_of(finding) != kind; });
  return findings;
}

std::vector<Finding> in_sweep(const std::string& kind, const Values& values, const Curve& curve) {
  Report report;
  add_sweep(report, values, curve);
  return of_kind(kind, report);
}

Finding only(const std::vector<Finding>& findings) {
  REQUIRE(findings.size() == 1);
  return findings.front();
}

double number(const Finding& finding, const char* key) {
  REQUIRE(finding.evidence.find(key) != nullptr);
  return finding.evidence.find(key)->number();
}

Values span_of(const std::vector<Finding>& findings) {
  return {number(only(findings), "from"), number(only(findings), "to")};
}

Curve step_at(double boundary, double factor, double exponent = 0) {
  return [=](double n) { return std::pow(n, exponent) * (n >= boundary ? factor : 1); };
}

}  // namespace

TEST_CASE("a cliff is placed between two values") {
  for (const double exponent : {0, 1, 2}) {
    CAPTURE(exponent);
    CHECK(span_of(in_sweep("cliff", doubling, step_at(1000, 2, exponent))) == Values{512, 1024});
    CHECK(span_of(in_sweep("cliff", even, step_at(350, 2, exponent))) == Values{300, 400});
    CHECK(span_of(in_sweep("cliff", even, step_at(800, 3, exponent))) == Values{700, 800});
    CHECK(span_of(in_sweep("cliff", doubling, step_at(8192, 4, exponent))) == Values{4096, 8192});
    CHECK(span_of(in_sweep("cliff", doubling, step_at(128, 4, exponent))) == Values{64, 128});
  }
  CHECK(span_of(in_sweep("cliff", even, step_at(350, 0.3))) == Values{300, 400});
  CHECK(span_of(in_sweep("cliff", {0, 0x1p29, 0x1p30}, step_at(1, 4))) == Values{0, 0x1p29});
  CHECK(span_of(in_sweep("cliff", {0, 0x1p29, 0x1p30}, step_at(1e9, 4))) == Values{0x1p29, 0x1p30});
  CHECK(span_of(in_sweep("cliff", {-2, -1, 0, 1, 2}, step_at(1, 4))) == Values{0, 1});
  const Curve two_steps = [](double n) { return n < 400 ? 1 : n == 400 ? 2 : 4; };
  CHECK(span_of(in_sweep("cliff", even, two_steps)) == Values{300, 500});
}

TEST_CASE("a cliff says whether a power of two lies there") {
  const Finding at_power = only(in_sweep("cliff", even, step_at(512, 4)));
  CHECK(at_power.message == "s jumps from " + format_seconds(1e-6) + " to " + format_seconds(4e-6) +
                                " between n=500 and 600; 2^9 lies there");
  CHECK(number(at_power, "boundary") == 512);
  CHECK(at_power.cases == std::vector<std::string>{"s/n=500", "s/n=600"});

  const Finding elsewhere = only(in_sweep("cliff", even, step_at(350, 4)));
  CHECK_FALSE(elsewhere.evidence.find("power_of_two")->boolean());
  CHECK(elsewhere.message.ends_with("no power of two lies there"));
}

TEST_CASE("a smooth sweep has no cliff") {
  const std::vector<Curve> curves{[](double) { return 5; },
                                  [](double n) { return 1e-3 + n; },
                                  [](double n) { return 1000 + n; },
                                  [](double n) { return 1e8 + n; },
                                  [](double n) { return 1 + n * n; },
                                  [](double n) { return 1e7 + n * n; },
                                  [](double n) { return 1e10 + n * n * n; },
                                  [](double n) { return 1 + n * std::log(1 + n); },
                                  [](double n) { return 1 + std::sqrt(n); },
                                  [](double n) { return std::log(2 + n); },
                                  [](double n) { return 1 + 1e4 / (1 + n); }};
  const std::vector<Values> spacings{doubling,
                                     even,
                                     wide,
                                     {0, 1e3, 2e3},
                                     {1, 2, 3},
                                     {30, 600, 3600},
                                     {10, 11, 1e6, 1e6 + 1},
                                     {1, 10, 100, 1000}};
  for (std::size_t curve = 0; curve < curves.size(); ++curve) {
    for (std::size_t spacing = 0; spacing < spacings.size(); ++spacing) {
      CAPTURE(curve);
      CAPTURE(spacing);
      CHECK(in_sweep("cliff", spacings[spacing], curves[curve]).empty());
    }
  }
}

TEST_CASE("noise is no cliff, and seldom one even at ten times what the intervals admit") {
  unsigned short seed[3] = {1, 2, 3};
  std::size_t false_cliffs = 0;
  for (int trial = 0; trial < 200; ++trial) {
    const Curve noisy = [&](double n) { return (trial % 2 ? n : 1) * (0.8 + 0.4 * erand48(seed)); };
    false_cliffs += in_sweep("cliff", trial % 4 < 2 ? doubling : even, noisy).size();
  }
  CHECK(false_cliffs <= 10);
  CHECK(in_sweep("cliff", even, [](double n) { return n == 400 ? 3 : 1; }).empty());

  Report doubtful;
  add_sweep(doubtful, even, step_at(350, 2));
  for (Case& measured : doubtful.cases) measured.seconds->interval = Interval{0.9e-6, 2.1e-6};
  CHECK(of_kind("cliff", doubtful).empty());
}

TEST_CASE("scaling gives the fixed cost and the exponent") {
  const Finding square = only(in_sweep("scaling", doubling, [](double n) { return 9e4 + n * n; }));
  CHECK(number(square, "exponent") == 2);
  CHECK(number(square, "fixed_seconds") == doctest::Approx(0.09));
  CHECK(number(square, "coefficient") * 1e6 == doctest::Approx(1));
  CHECK(square.cases.size() == doubling.size());

  CHECK(only(in_sweep("scaling", wide, [](double n) { return n; })).message ==
        "s scales as n^1.00 from 1 to 1000000000, with no fixed cost to speak of");
  const Curve shared_out = [](double n) { return 1 + 8 / n; };
  CHECK(number(only(in_sweep("scaling", {1, 2, 4, 8}, shared_out)), "exponent") == -1);

  CHECK(in_sweep("scaling", doubling, [](double) { return 3; }).empty());
  CHECK(in_sweep("scaling", doubling, step_at(1000, 4, 1)).empty());
  CHECK(in_sweep("scaling", {1, 1000}, [](double n) { return n; }).empty());
}

TEST_CASE("a crossover names who overtakes whom") {
  const Curve steep = [](double n) { return n; };
  const Curve costly = [](double n) { return 700 + n / 10; };
  Report report;

  SUBCASE("variants") {
    add_sweep(report, doubling, steep, {{"way", {"loop"}}});
    add_sweep(report, doubling, costly, {{"way", {"pool"}}});
    const Finding finding = only(of_kind("crossover", report));
    CHECK(finding.message.starts_with("s: way=pool overtakes way=loop between n=512 "));
    CHECK(number(finding, "at") == doctest::Approx(778).epsilon(0.02));
    CHECK(finding.cases.size() == 4);
  }
  SUBCASE("devices with methods of their own, for each type apart") {
    for (const char* type : {"f32", "f64"}) {
      add_sweep(report, doubling, steep, {{"on", {"cpu"}}, {"by", {"a"}}, {"type", {type}}});
      add_sweep(report, doubling, costly, {{"on", {"gpu"}}, {"by", {"b"}}, {"type", {type}}});
    }
    const auto findings = of_kind("crossover", report);
    REQUIRE(findings.size() == 2);
    CHECK(findings[0].message.starts_with("s/type=f32: by=b,on=gpu overtakes by=a,on=cpu"));
  }
  SUBCASE("among many variants, only those near the front") {
    for (int i = 0; i < 50; ++i) {
      add_sweep(report, doubling, [](double n) { return 1e4 * n; }, {{"way", {plain_number(i)}}});
    }
    add_sweep(report, doubling, steep, {{"way", {"loop"}}});
    add_sweep(report, doubling, costly, {{"way", {"pool"}}});
    CHECK(span_of(of_kind("crossover", report)) == Values{512, 1024});
  }
  SUBCASE("none where they are level") {
    add_sweep(report, doubling, [](double n) { return n < 500 ? n : n * 1.12; }, {{"way", {"a"}}});
    add_sweep(report, doubling, [](double n) { return n < 500 ? n * 1.12 : n; }, {{"way", {"b"}}});
    CHECK(of_kind("crossover", report).empty());
  }
}

TEST_CASE("cold_start counts one-off costs, and is told once for a scenario") {
  Report report{.cases = {timed("mild", 1e-3), timed("gpu", 2e-3), timed("warm", 1e-3)}};
  report.cases[0].processes = {{.first_call = 0.01}};
  report.cases[1].processes = {
      {.first_call = 0.02, .cold = {{"context", 0.25}, {"first_launch", 0.019}}}};
  report.cases[2].processes = {{.first_call = 9e-3}, {.first_call = 1e-3}, {.first_call = 1e-3}};
  const Finding finding = only(of_kind("cold_start", report));
  CHECK(finding.cases == std::vector<std::string>{"gpu", "mild"});
  CHECK(number(finding, "cold_seconds") == doctest::Approx(0.27));

  report.cases[2].processes[0].first_call = 1;
  CHECK(only(of_kind("cold_start", report)).cases.front() == "warm");
}

TEST_CASE("launch_bound needs slow launches and a device with time to spare") {
  Report report{.cases = {timed("solve", 2.36e-3)}};
  Case& solve = report.cases[0];
  solve.processes = {{.launch_samples = {2.28e-3}}};
  CHECK(number(only(of_kind("launch_bound", report)), "share") == doctest::Approx(2.28 / 2.36));

  solve.gpu = GpuActivity{.calls = 10, .has_device_events = true, .busy_seconds = 22e-3};
  CHECK(of_kind("launch_bound", report).empty());
  solve.gpu.reset();
  solve.processes = {{.launch_samples = {1e-5}}};
  CHECK(of_kind("launch_bound", report).empty());
}

TEST_CASE("noise has a cause, and a tiny outlier is none") {
  Report report{.cases = {timed("a", 0.5e-3)}};
  ProcessRun& process = report.cases[0].processes.emplace_back();
  process = {.settled = true, .samples = Values(99, 0.5e-3), .disturbance = 0.01};
  process.samples.push_back(0.501e-3);
  CHECK(report_findings(report).empty());

  std::string cause;
  SUBCASE("two levels") {
    process.samples.resize(140, 0.8e-3);
    cause = "spread";
  }
  SUBCASE("only a summary") {
    process.samples.clear();
    report.cases[0].summaries["wall"] = {.stddev = 0.2e-3};
    cause = "spread";
  }
  SUBCASE("warm-up") {
    process.settled = false;
    cause = "unsettled";
  }
  SUBCASE("a neighbour") {
    process.disturbance = 0.4;
    cause = "disturbance";
  }
  CHECK(only(of_kind("noise", report)).evidence.find("cause")->text() == cause);
}

TEST_CASE("an incomplete trace is reported with its reasons") {
  Report report{.cases = {timed("trace", 1)}};
  report.cases[0].gpu = GpuActivity{.incomplete = {"10 launches have no kernel"}};
  CHECK(only(of_kind("incomplete_trace", report)).message.ends_with("10 launches have no kernel"));
}

TEST_CASE("cases without a time are left out of sweeps") {
  Report report;
  add_sweep(report, even, step_at(350, 4));
  report.cases[3].status = Status::failed;
  report.cases[0].seconds = Estimate{0};
  CHECK(span_of(of_kind("cliff", report)) == Values{300, 500});
}
