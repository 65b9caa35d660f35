// The parts of gpu-check that run cases whose results and launches are known.

#include <algorithm>
#include <filesystem>

#include "scenarios/command_text.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"
#include "tools/gpu/session.hpp"

namespace slowdiff::gpu_check {
namespace {

// One of the "steps" of a gpu_check.json, which docs/gpu.md describes.
struct Step {
  std::string file;
  Value entry, rules;

  std::string text(std::string_view key) const { return Field(entry, file)[key].value().text(); }
};

// By rank: what matters most comes first, in case time runs out.
std::multimap<double, Step> read_steps(const std::string& root) {
  std::vector<std::filesystem::path> folders{root + "/tools/gpu"};
  std::copy(std::filesystem::directory_iterator(root + "/kernels"), {}, back_inserter(folders));
  std::multimap<double, Step> steps;
  for (const auto& folder : folders) {
    const std::string file = folder / "gpu_check.json";
    if (!std::filesystem::exists(file)) continue;
    const Value document = read_json_file(file);
    const Field top(document, file);
    for (const Value& entry : top["steps"].items()) {
      steps.emplace(top.item(entry)["rank"].number(), Step{file, entry, top["expect"].value()});
    }
  }
  return steps;
}

// The values in an id say enough under the heading of their step.
std::string label_of(const std::string& id, const std::string& unlabelled) {
  const std::string_view swept = std::string_view(id).substr(id.find('/') + 1);
  std::vector<std::string> words;
  for (const std::string_view pair : split(swept, ',')) {
    const std::string_view value = pair.substr(pair.find('=') + 1);
    const bool needs_name = value.find_first_not_of("0123456789.") == std::string_view::npos;
    if (pair != "device=gpu" && pair != unlabelled) words.emplace_back(needs_name ? pair : value);
  }
  return join(words, " ");
}

void add_case(Session& session, const Case& measured, const Step& step) {
  const bool device_bound = step.entry.find("device_bound") != nullptr && !session.settings().small;
  const std::string label = label_of(measured.id, step.text("unlabelled"));
  Faults faults = judge_outcome(measured, expectation_for(measured, {step.rules, step.file}));
  const bool too_large = measured.status == Status::skipped && !faults.empty() &&
                         measured.reason.find("memory") != std::string::npos;
  if (too_large) return session.add_skipped(label, measured.reason);

  const Times times = times_of(measured);
  if (faults.empty() && !session.on_stand_in()) faults = judge_times(times, device_bound);
  std::vector<std::string> remarks = measured.notes;
  std::erase_if(remarks, [](const std::string& note) { return !contains(note, "throttled"); });
  if (!faults.empty() && !measured.stderr_tail.empty()) remarks.push_back(measured.stderr_tail);
  session.add_row(label, times, faults, remarks,
                  measured.status == Status::ok ? "ok" : "ok, refused");
}

void run(Session& session, const Step& step, bool explains) {
  const Settings& settings = session.settings();
  const std::string name = step.text("scenario");
  const std::string file = std::filesystem::path(step.file).replace_filename(name);
  Arguments arguments{name.ends_with(".json") ? file : name, "--device", "gpu", "--trace-dir",
                      settings.results + "/timelines"};
  if (!explains) arguments.emplace_back("--no-explain");
  if (step.entry.find("device_bound")) arguments.insert(arguments.end(), {"--metric", "kernel"});
  if (settings.small) arguments.insert(arguments.end(), {"--budget", "10ms", "--warmup", "1"});
  if (const std::string sizes = step.text(settings.small ? "small" : "large"); !sizes.empty()) {
    arguments.insert(arguments.end(), {"--set", sizes});
  }

  session.begin_group(step.text("title").empty() ? name : step.text("title"));
  const std::optional<Report> report = session.report("run", name, arguments);
  if (!report) return;
  for (const Case& measured : report->cases) add_case(session, measured, step);
  if (report->partial) session.add_row("the other cases", {}, {session.output()});
}

}  // namespace

void check_steps(Session& session, const std::string& part) {
  const std::multimap<double, Step> steps = read_steps(session.settings().root);
  for (const auto& [rank, step] : steps) {
    // The probes that explain a change slow every case down, so only the first step tries them.
    if (step.text("part") == part) run(session, step, rank == steps.begin()->first);
  }
}

void check_pytorch(Session& session) {
  if (!session.has_torch()) return;
  const auto trace =
      session.report("trace", "torch_trace", {"--", "python3", session.tool("torch_steps.py")});
  if (trace) session.add_row("trace", {}, judge_torch_trace(trace->cases.at(0)));
  check_steps(session, "pytorch");
}

void check_nvbench(Session& session) {
  const std::string& folder = session.settings().results;
  if (session.on_stand_in()) return session.add_skipped("ab", "it needs a real device");
  if (!session.execute({session.tool("find-nvbench"), folder})) {
    return session.add_skipped("ab", session.output());
  }
  if (!session.execute({session.tool("build-nvbench-suite"), folder})) {
    return session.add_row("building the suite", {}, {session.output()});
  }
  const std::string suite = command_line({folder + "/nvbench_suite"});
  const auto diff =
      session.diff("ab", "nvbench", {"--budget", "1s", suite, "env FACTOR=2 " + suite});
  if (diff) session.add_row("ab", {}, judge_nvbench_diff(*diff));
}

}  // namespace slowdiff::gpu_check
