// Runs every GPU case through slowdiff, judges the reports, and prints one table.
// usage: gpu_check SLOWDIFF ROOT_FOLDER RESULTS_FOLDER [--small]

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "probes/process/child.hpp"
#include "probes/process/clock.hpp"
#include "reports/import/read_document.hpp"
#include "reports/render/outline/table.hpp"
#include "scenarios/command_text.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"
#include "support/units.hpp"
#include "tools/gpu/judge.hpp"

namespace slowdiff::gpu_check {
namespace {

constexpr double time_limit_seconds = 440;
constexpr int usage_or_no_gpu = 2;

using Arguments = std::vector<std::string>;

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

class Checker {
 public:
  explicit Checker(const Arguments& arguments)
      : slowdiff_(arguments[0]),
        root_(arguments[1]),
        results_(arguments[2]),
        small_(arguments.size() > 3) {}

  int check() {
    for (const auto& [rank, step] : read_steps(root_)) {
      if (step.text("title") != "PyTorch" || trace_torch()) run(step);
      if (environment_.empty()) {
        fmt::print(stderr, "gpu-check: nothing was checked, because no GPU works here:\n{}",
                   output_);
        return usage_or_no_gpu;
      }
    }
    compare_nvbench_suite();
    print();
    return failed_ == 0 ? 0 : 1;
  }

 private:
  std::string fact(const char* key) const {
    return environment_.contains(key) ? environment_.at(key) : "unknown";
  }

  bool on_stand_in() const { return fact("gpu.name").find("stand-in") != std::string::npos; }
  double seconds_used() const { return monotonic_seconds() - start_; }

  // Out of time, it interrupts the command, so that slowdiff saves the cases that it has finished.
  bool execute(const Arguments& argv) {
    output_ = "gpu-check ran out of time";
    if (seconds_used() >= time_limit_seconds) return false;
    // Every process pays for a CUDA context, and no verdict is asked for here.
    Child child({.argv = argv,
                 .env = {{"SLOWDIFF_PROCESSES", small_ ? "1" : "2"}},
                 .streams = Streams::keep_both});
    const auto status = child.wait(time_limit_seconds - seconds_used());
    if (!status) {
      kill(child.pid(), SIGINT);
      child.wait(10);
      return false;
    }
    child.kill_tree();
    output_ = child.output_tail();
    return status->ok();
  }

  // Runs `slowdiff COMMAND -o FILE ARGUMENTS...` and reads that file.
  std::optional<Report> produce(const char* command, std::string name, const Arguments& arguments) {
    if (!name.ends_with(".json")) name += ".json";
    const std::string file = results_ + "/" + name;
    fmt::print(stderr, "gpu-check: {:3.0f} s  {}\n", seconds_used(), name);
    unlink(file.c_str());
    Arguments argv{slowdiff_, command, "-o", file};
    argv.insert(argv.end(), arguments.begin(), arguments.end());
    execute(argv);
    if (access(file.c_str(), R_OK) == 0) return read_report(file);
    add_row(name, {}, {output_});
    return {};
  }

  void run(const Step& step) {
    const std::string name = step.text("scenario");
    const std::string file = std::filesystem::path(step.file).replace_filename(name);
    Arguments arguments{name.ends_with(".json") ? file : name, "--device", "gpu", "--trace-dir",
                        results_ + "/timelines"};
    // The probes that explain a change slow every case down, so only the first step tries them.
    if (!environment_.empty()) arguments.emplace_back("--no-explain");
    if (small_) arguments.insert(arguments.end(), {"--budget", "10ms", "--warmup", "1"});
    if (const std::string sizes = step.text(small_ ? "small" : "large"); !sizes.empty()) {
      arguments.insert(arguments.end(), {"--set", sizes});
    }

    title_ = step.text("title").empty() ? name : step.text("title");
    const std::optional<Report> report = produce("run", name, arguments);
    if (!report) return;
    environment_.insert(report->environment.begin(), report->environment.end());
    for (const Case& measured : report->cases) {
      environment_.insert(measured.environment.begin(), measured.environment.end());
      add_case(measured, step);
    }
    if (report->partial) add_row("the other cases", {}, {output_});
  }

  void add_case(const Case& measured, const Step& step) {
    const bool device_bound = step.entry.find("device_bound") != nullptr && !small_;
    const std::string label = label_of(measured.id, step.text("unlabelled"));
    Faults faults = judge_outcome(measured, expectation_for(measured, {step.rules, step.file}));
    const bool too_large = measured.status == Status::skipped && !faults.empty() &&
                           measured.reason.find("memory") != std::string::npos;
    if (too_large) return add_skipped(label, measured.reason);

    const Times times = times_of(measured);
    if (faults.empty() && !on_stand_in()) faults = judge_times(times, device_bound);
    add_row(label, times, faults);
    if (faults.empty() && measured.status != Status::ok) {
      table_.rows.back().cells.back() = {"ok, refused"};
    }
    for (const std::string& note : measured.notes) {
      if (note.find("throttled") != std::string::npos) table_.rows.back().details.push_back({note});
    }
    if (!faults.empty() && !measured.stderr_tail.empty()) {
      table_.rows.back().details.push_back({.text = measured.stderr_tail, .verbatim = true});
    }
  }

  // Returns whether PyTorch can use the device.
  bool trace_torch() {
    title_ = "PyTorch";
    if (on_stand_in() ||
        !execute({"python3", "-c", "import torch; assert torch.cuda.is_available()"})) {
      add_skipped("trace", "python3 has no PyTorch that can use this device");
      return false;
    }
    const auto trace =
        produce("trace", "torch_trace", {"--", "python3", root_ + "/tools/gpu/torch_steps.py"});
    if (trace) add_row("trace", {}, judge_torch_trace(trace->cases.at(0)));
    return true;
  }

  void compare_nvbench_suite() {
    title_ = "nvbench";
    if (on_stand_in() || !execute({root_ + "/tools/gpu/build-nvbench-suite", results_})) {
      return add_skipped("ab",
                         "it needs a real device, nvcc, and cuda-bench in python3 or from pip");
    }
    const std::string suite = command_line({results_ + "/nvbench_suite"}),
                      file = results_ + "/nvbench.json";
    unlink(file.c_str());
    execute({slowdiff_, "ab", "-o", file, "--budget", "1s", suite, "env FACTOR=2 " + suite});
    if (access(file.c_str(), R_OK) != 0) return add_row("ab", {}, {output_});
    add_row("ab", {}, judge_nvbench_diff(std::get<Diff>(read_document(file))));
  }

  void add_row(const std::string& label, const Times& times, const Faults& faults) {
    Row row{.cells = {{label}}, .heading = title_ == last_title_ ? "" : title_};
    last_title_ = title_;
    for (const auto& time : {times.launch, times.wall, times.events, times.cupti}) {
      row.cells.push_back({time ? format_seconds(*time) : ""});
    }
    row.cells.push_back({faults.empty() ? "ok" : "FAILED"});
    for (const std::string& fault : faults) row.details.push_back({fault});
    table_.rows.push_back(row);
    failed_ += !faults.empty();
  }

  void add_skipped(const std::string& label, const std::string& reason) {
    add_row(label, {}, {});
    table_.rows.back().cells.back() = {"skipped"};
    table_.rows.back().details.push_back({reason});
    ++skipped_;
  }

  void print() const {
    fmt::print("{}, driver {}, CUDA {}\n", fact("gpu.name"), fact("gpu.driver"),
               fact("gpu.runtime"));
    if (on_stand_in()) fmt::print("These are no GPU's times, so they are not judged.\n");
    fmt::print("\n{}\n", format_table(table_, {.columns = 100}));
    fmt::print("{} passed, {} failed and {} skipped on {}, in {:.0f} s.\nThe reports are in {}\n",
               table_.rows.size() - failed_ - skipped_, failed_, skipped_, fact("gpu.name"),
               seconds_used(), results_);
  }

  std::string slowdiff_, root_, results_;
  bool small_;
  double start_ = monotonic_seconds();
  std::string output_;  // the end of what the last command printed
  std::string title_, last_title_;
  Environment environment_;
  std::size_t failed_ = 0, skipped_ = 0;
  Table table_{.columns = {{"case"},
                           {"launch", Align::unit},
                           {"wall", Align::unit},
                           {"events", Align::unit},
                           {"CUPTI", Align::unit},
                           {"result"}}};
};

// Without persistence mode the driver starts afresh, for seconds, in every process that is alone.
void keep_driver_started() {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (void* init = driver ? dlsym(driver, "cuInit") : nullptr) {
    reinterpret_cast<int (*)(unsigned)>(init)(0);
  }
}

}  // namespace
}  // namespace slowdiff::gpu_check

int main(int count, char** arguments) {
  using namespace slowdiff::gpu_check;
  try {
    if (count < 4) throw std::invalid_argument("run it as ./dev gpu-check");
    keep_driver_started();
    return Checker({arguments + 1, arguments + count}).check();
  } catch (const std::exception& error) {
    fmt::print(stderr, "gpu-check: {}\n", error.what());
    return usage_or_no_gpu;
  }
}
