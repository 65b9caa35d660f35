// The parts of gpu-check that ask for verdicts, and the race of the solvers.

#include <fmt/core.h>

#include <cmath>
#include <filesystem>

#include "reports/model/names.hpp"
#include "support/json_text.hpp"
#include "support/units.hpp"
#include "tools/gpu/session.hpp"

namespace slowdiff::gpu_check {
namespace {

std::string library(const Session& session, const char* side) {
  return fmt::format("library={}/faults_{}.so", session.settings().build, side);
}

std::vector<Value> faults_in(const Session& session, const char* list) {
  const Value document = read_json_file(session.tool("faults.json"));
  return Field(document, "faults.json")[list].items();
}

std::string text_at(const Value& fault, const char* key) {
  return Field(fault, "faults.json")[key].text();
}

void grade(Session& session, const Value& fault, const std::optional<Diff>& diff) {
  if (!diff) return;
  const CaseDiff& compared = diff->cases.at(0);
  std::vector<std::string> remarks;
  if (compared.ratio)
    remarks.push_back(format_change(*compared.ratio) + " in " + diff->metric.name + " time");
  if (!compared.findings.empty()) remarks.push_back(compared.findings[0].message);
  const bool only_ran = session.on_stand_in() && compared.ratio;
  session.add_row(text_at(fault, "fault"), {}, only_ran ? Faults() : judge_fault(compared, fault),
                  remarks);
}

// Each trace has a process of its own: before CUPTI 13.1.1, a graph's kernels are joined to the
// wrong launch in every profile but a process's first.
bool record_torch(Session& session, const std::string& fault, const char* side,
                  const std::string& stem) {
  const std::string file = fmt::format("{}.{}.json", stem, side);
  return (session.settings().resumes && std::filesystem::exists(file)) ||
         session.execute({"python3", session.tool("torch_faults.py"), fault, side, file});
}

// Of its last case.
std::optional<double> kernel_seconds(Session& session, const std::string& name,
                                     Arguments arguments) {
  arguments.insert(arguments.end(), {"--metric", "kernel", "--no-explain"});
  const std::optional<Report> report = session.report("run", name, arguments);
  if (!report || report->cases.empty()) return std::nullopt;
  const Case& measured = report->cases.back();
  const Times times = times_of(measured);
  Faults faults = judge_outcome(measured, {.library = true});
  if (faults.empty() && !session.on_stand_in()) faults = judge_times(times, false);
  session.add_row(name, times, faults);
  return faults.empty() ? times.cupti : std::nullopt;
}

}  // namespace

void check_kernel_faults(Session& session) {
  for (const Value& fault : faults_in(session, "kernels")) {
    const std::string name = text_at(fault, "fault");
    grade(session, fault,
          session.diff(
              "ab", "fault-" + name,
              {session.tool("faults_scenario.json"), "--set", "fault=" + name, "--base",
               library(session, "sound"), "--head", library(session, "faulty"), "--metric",
               text_at(fault, "metric"), "--budget", session.settings().small ? "10ms" : "5s"}));
    if (session.on_stand_in()) return session.add_skipped("the others", "they need a real device");
  }
}

void check_pytorch_faults(Session& session) {
  if (!session.has_torch()) return;
  for (const Value& fault : faults_in(session, "pytorch")) {
    const std::string name = text_at(fault, "fault");
    const std::string stem = session.settings().results + "/" + name;
    if (!record_torch(session, name, "sound", stem) ||
        !record_torch(session, name, "faulty", stem)) {
      session.add_row(name, {}, {session.output()});
      continue;
    }
    grade(session, fault,
          session.diff(
              "diff", "fault-" + name,
              {stem + ".sound.json", stem + ".faulty.json", "--metric", text_at(fault, "metric")}));
  }
}

void check_solvers(Session& session) {
  constexpr double least_lead = 2;
  session.begin_group("1000 systems of 30 × 30");
  const auto solve = [&](const std::string& method) {
    return kernel_seconds(
        session, method,
        {"gesv", "--device", "gpu", "--set", "method=" + method, "--set", "n=30", "--set",
         "dtype=f32", "--set", session.settings().small ? "batch=2" : "batch=1000"});
  };
  const std::optional<double> ours = solve("warp"), theirs = solve("cublas_batched");
  if (ours && theirs && !session.on_stand_in()) {
    const std::string lead =
        fmt::format("it is {:.2f} times as fast, by kernel time", *theirs / *ours);
    const bool leads = *theirs >= least_lead * *ours;
    session.add_row("warp against cuBLAS", {},
                    leads ? Faults() : Faults{"it must be twice as fast"}, {lead});
  }
  if (session.has_torch())
    kernel_seconds(session, "torch.linalg.solve", {session.tool("torch_solve.json")});
}

void check_trials(Session& session, double factor) {
  constexpr double wanted_seconds = 20e-6, trial_rounds = 5000;
  if (session.on_stand_in()) return session.add_skipped("trials", "they need a real device");
  const Arguments scenario{session.tool("faults_scenario.json"), "--set",
                           library(session, "sound")};
  const std::string name = factor > 1 ? "sensitivity" : "false-alarms";
  const std::optional<double> seconds = kernel_seconds(session, name + "-sizing", scenario);
  if (!seconds) return;
  const double rounds = trial_rounds * wanted_seconds / *seconds;
  Arguments arguments = scenario;
  arguments.insert(arguments.end(),
                   {"--base", fmt::format("rounds={:.0f}", rounds), "--head",
                    fmt::format("rounds={:.0f}", rounds * factor), "--metric", "kernel",
                    "--threshold", "1%", "--budget", "6s", "--no-explain"});
  const auto trial = [&](int number) {
    const auto diff = session.diff("ab", fmt::format("{}-{}", name, number), arguments);
    return diff ? std::optional(diff->cases.at(0).verdict) : std::nullopt;
  };
  const Trials trials = run_trials(trial, [&] { return session.seconds_left(); });
  session.add_row(factor > 1 ? format_change(factor) + " on 20 µs" : "unchanged", {},
                  judge_trials(trials, factor > 1),
                  {fmt::format("{} of {} were slower, and {} faster", trials.slower, trials.done,
                               trials.faster)});
}

}  // namespace slowdiff::gpu_check
