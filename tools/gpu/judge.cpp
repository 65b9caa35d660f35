#include "tools/gpu/judge.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "reports/model/names.hpp"
#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"
#include "support/strings.hpp"
#include "support/units.hpp"

namespace slowdiff::gpu_check {
namespace {

// An event takes a few microseconds to record, and is read on another clock.
constexpr double slack_seconds = 10e-6;
constexpr int most_trials = 20, fewest_trials = 5;

std::optional<double> median_of(const Case& measured, std::vector<double> ProcessRun::* samples) {
  std::vector<double> all;
  for (const ProcessRun& process : measured.processes) {
    all.insert(all.end(), (process.*samples).begin(), (process.*samples).end());
  }
  return all.empty() ? std::nullopt : std::optional(median(all));
}

void judge_counts(const Expectation& expected, const GpuActivity& gpu, Faults& faults) {
  const auto expect = [&](const char* what, std::uint64_t found, std::uint64_t per_call) {
    if (found == per_call * gpu.calls) return;
    faults.push_back(fmt::format("CUPTI saw {} {} in {} calls, and each makes {}", found, what,
                                 gpu.calls, per_call));
  };
  if (expected.library) {
    if (gpu.kernel_count < gpu.calls) expect("kernels", gpu.kernel_count, 1);
    return;
  }
  expect("kernels", gpu.kernel_count, expected.copies ? 0 : 1);
  expect("copies", gpu.copy_count, expected.copies ? 1 : 0);
}

void judge_trace(const Case& measured, Faults& faults) {
  if (!measured.gpu || !measured.gpu->has_device_events) {
    const auto why = measured.unavailable.find("gpu");
    faults.push_back("no CUPTI trace" +
                     (why == measured.unavailable.end() ? "" : ": " + why->second));
    return;
  }
  for (const std::string& why : measured.gpu->incomplete)
    faults.push_back("incomplete trace: " + why);
}

}  // namespace

Expectation expectation_for(const Case& measured, const Field& rules) {
  const auto holds = [&](const Value::Member& wanted) {
    const auto param = measured.params.find(wanted.key);
    return param != measured.params.end() && param->second.text == text_of(wanted.value);
  };
  for (const Value& item : rules.items()) {
    const Field rule = rules.item(item);
    if (!std::ranges::all_of(rule["where"].members(), holds)) continue;
    if (rule["fails"]) return {Status::failed, rule["fails"].text()};
    if (rule["skips"]) return {Status::skipped, rule["skips"].text()};
    return {.library = bool(rule["library"]), .copies = bool(rule["copies"])};
  }
  return {};
}

Times times_of(const Case& measured) {
  Times times{.launch = median_of(measured, &ProcessRun::launch_samples),
              .wall = median_of(measured, &ProcessRun::samples),
              .events = median_of(measured, &ProcessRun::gpu_samples)};
  if (const auto kernel = estimate(measured, "kernel")) times.cupti = kernel->median;
  return times;
}

Faults judge_outcome(const Case& measured, const Expectation& expected) {
  if (expected.status != Status::ok) {
    if (measured.status == expected.status && contains(measured.reason, expected.reason)) {
      return {};
    }
    return {fmt::format("should have been refused with \"{}\", but {}", expected.reason,
                        measured.status == Status::ok ? "it passed" : measured.reason)};
  }
  if (measured.status != Status::ok) return {measured.reason};

  Faults faults;
  const Times times = times_of(measured);
  // Python's worker does not make the context, so it cannot time that.
  const bool is_python = measured.scenario.starts_with("torch");
  if (!is_python &&
      !(times.launch && times.events && measured.processes[0].cold.contains("context"))) {
    faults.emplace_back("the cold, launch or event time is missing");
  }
  judge_trace(measured, faults);
  if (times.cupti) judge_counts(expected, *measured.gpu, faults);
  return faults;
}

Faults judge_times(const Times& times, bool device_bound) {
  Faults faults;
  const auto at_most = [&](const char* name, std::optional<double> time, double factor,
                           const char* bound_name, std::optional<double> bound) {
    if (!time || !bound || *time <= factor * *bound + slack_seconds) return;
    faults.push_back(fmt::format("{} time is {}, but {} time only {}", name, format_seconds(*time),
                                 bound_name, format_seconds(*bound)));
  };
  at_most("launch", times.launch, 1.05, "wall", times.wall);
  at_most("event", times.events, 1.05, "wall", times.wall);
  // The trace is a process of its own, in which a GPU with little to do may run at lower clocks.
  const double factor = device_bound ? 1.15 : 3;
  at_most("CUPTI", times.cupti, factor, times.events ? "event" : "wall",
          times.events ? times.events : times.wall);
  if (device_bound) {
    at_most("event", times.events, factor, "CUPTI", times.cupti);
    at_most("wall", times.wall, 1.25, "CUPTI", times.cupti);
  }
  return faults;
}

Faults judge_torch_trace(const Case& traced) {
  constexpr std::uint64_t steps = 25, tensor_bytes = 4 << 20;
  Faults faults;
  judge_trace(traced, faults);
  if (!faults.empty()) return faults;

  const GpuActivity& gpu = *traced.gpu;
  const auto once_a_step = [](const NamedTotal& total) { return total.count == steps; };
  if (std::ranges::none_of(gpu.kernels, once_a_step))
    faults.emplace_back("no kernel ran once a step");
  if (std::ranges::none_of(gpu.ranges, once_a_step))
    faults.emplace_back("the NVTX ranges are missing");
  if (gpu.copy_bytes < tensor_bytes) faults.emplace_back("the copy to the host is missing");
  return faults;
}

Faults judge_fault(const CaseDiff& compared, const Value& fault) {
  if (compared.verdict != Verdict::slower || compared.findings.empty()) {
    return {
        join({std::string("the verdict is ") + name_of(compared.verdict), compared.reason}, ": ")};
  }
  const Finding& first = compared.findings[0];
  const Value *cause = first.evidence.find("cause"), *launch = first.evidence.find("launch");
  const auto code = std::ranges::find(compared.findings, FindingKind::kernel_code, &Finding::kind);
  const auto of_code = [&](const char* key) {
    const Value* found =
        code != compared.findings.end() ? code->evidence.find(key) : first.evidence.find("code");
    return found != nullptr ? found->text() : "";
  };
  const std::string place =
      code != compared.findings.end() && code->source ? code->source->where() : "";
  Faults faults;
  for (const auto& [key, wanted] : fault.members()) {
    const std::string& text = wanted.text();
    if ((key == "code" && of_code("change") != text) || (key == "line" && !place.ends_with(text))) {
      faults.push_back(
          join({fmt::format("no finding on its code has \"{}\": \"{}\"", key, text),
                code != compared.findings.end() ? code->message : join(compared.notes, "; ")},
               "; "));
    }
    const bool is_wrong = (key == "kind" && kind_of(first) != text) ||
                          (key == "says" && !contains(first.message, text)) ||
                          (key == "cause" && (!cause || cause->text() != text)) ||
                          (key == "launch" && (!launch || !launch->find(text)));
    if (is_wrong)
      faults.push_back(fmt::format("the first finding lacks \"{}\": \"{}\"", key, text));
  }
  return faults;
}

Trials run_trials(const std::function<std::optional<Verdict>(int number)>& trial,
                  const std::function<double()>& seconds_left) {
  constexpr double margin = 1.5;
  Trials trials;
  double longest_seconds = 0;
  while (trials.done < most_trials && seconds_left() > margin * longest_seconds) {
    const double before = seconds_left();
    const std::optional<Verdict> verdict = trial(trials.done + 1);
    if (!verdict) break;
    longest_seconds = std::max(longest_seconds, before - seconds_left());
    ++trials.done;
    trials.slower += verdict == Verdict::slower;
    trials.faster += verdict == Verdict::faster;
    trials.unmeasured += verdict == Verdict::failed || verdict == Verdict::skipped;
  }
  return trials;
}

Faults judge_trials(const Trials& trials, bool is_changed) {
  Faults faults;
  if (trials.done < fewest_trials) {
    faults.push_back(fmt::format("it needs {} trials; go on with --resume", fewest_trials));
  }
  if (trials.unmeasured > 0)
    faults.push_back(fmt::format("{} were not measured", trials.unmeasured));
  if (trials.faster > 0) faults.emplace_back("none may be faster");
  const int most_missed = (trials.done + 9) / 10;
  if (is_changed && trials.done - trials.slower > most_missed) {
    faults.push_back(fmt::format("at least {} must be slower", trials.done - most_missed));
  }
  if (!is_changed && trials.slower > 0) faults.emplace_back("none may be slower");
  return faults;
}

Faults judge_commit(const CaseDiff& compared, const std::string& line) {
  if (compared.verdict != (line.empty() ? Verdict::same : Verdict::slower)) {
    return {
        join({std::string("the verdict is ") + name_of(compared.verdict), compared.reason}, ": ")};
  }
  const auto source = compared.findings.empty() ? std::nullopt : compared.findings[0].source;
  if (line.empty() || (source && source->where() == line)) return {};
  return {"the first finding is not at " + line};
}

Faults judge_nvbench_diff(const Diff& diff) {
  if (diff.cases.size() != 2) return {"its two states were not listed"};
  const CaseDiff &steady = diff.cases[0], &changed = diff.cases[1];
  Faults faults;
  if (steady.verdict != Verdict::same) faults.push_back(steady.id + " is not the same");
  if (changed.verdict != Verdict::slower) faults.push_back(changed.id + " is not slower");
  if (changed.findings.empty() || changed.findings[0].kind != FindingKind::gpu_kernel) {
    faults.emplace_back("CUPTI's pass did not name the kernel");
  }
  return faults;
}

}  // namespace slowdiff::gpu_check
