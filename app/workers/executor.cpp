#include "app/workers/executor.hpp"

#include <unistd.h>

#include <algorithm>

#include "app/suites/suite.hpp"
#include "probes/environment/libraries.hpp"
#include "probes/environment/machine.hpp"
#include "probes/process/installation.hpp"
#include "probes/process/message.hpp"
#include "probes/process/tree.hpp"
#include "support/temporary_folder.hpp"

namespace slowdiff {
namespace {

constexpr const char* nvtx_module = "trace_nvtx.so";

std::string required_module(const std::string& name) {
  if (const auto path = find_module(name)) return *path;
  throw CaseEnded{Status::failed, "slowdiff's own " + name +
                                      " is missing from modules/ or ../lib/slowdiff/ beside the "
                                      "executable; build or install slowdiff again"};
}

std::string request(const char* verb, Message words) {
  words.insert(words.begin(), verb);
  return encode_message(words);
}

std::string command_requests(const ProcessSpec& command, const Argv& before_each) {
  Message variables;
  for (const auto& [name, value] : command.env) variables.push_back(name + "=" + value);
  return request("cwd", {command.cwd}) + request("variables", variables) +
         request("command", command.argv) + request("before_each", before_each) +
         request("hook", {required_module("python/hook")});
}

WorkerRecipe launcher_recipe(std::string requests) {
  return {.process = {.argv = {required_module("slowdiff-launcher")}},
          .requests = std::move(requests),
          .scope = Scope::children};
}

// A built-in or a plugin, loaded as a module by slowdiff-worker.
class NativeExecutor final : public Executor {
 public:
  using Executor::Executor;

  WorkerRecipe recipe() const override {
    const auto* kernel = std::get_if<KernelWorkload>(&plan_.workload);
    const char* device = asks_for_gpu(plan_) ? "_cuda.so" : "_cpu.so";
    const Message module =
        kernel != nullptr ? Message{required_module(kernel->module + device), kernel->name}
                          : Message{std::get<PluginWorkload>(plan_.workload).path, plan_.scenario};
    WorkerRecipe recipe = gpu_check_recipe();
    recipe.process.cwd = plan_.cwd;
    recipe.process.env = plan_.env;
    recipe.harness_prefix = "slowdiff::";
    recipe.requests += request("module", module);
    for (const auto& [key, param] : plan_.params) {
      Message words{key, param.text};
      if (param.number) words.push_back(number_word(*param.number));
      recipe.requests += request("param", words);
    }
    if (const auto bytes = available_memory_bytes()) {
      recipe.requests += request("free_memory", {std::to_string(*bytes)});
    }
    if (plan_.flush_l2) recipe.requests += request("flush_l2", {});
    return recipe;
  }

  bool is_users_code() const override {
    return std::holds_alternative<PluginWorkload>(plan_.workload);
  }
};

// A statement, run by worker.py in the user's interpreter.
class PythonExecutor final : public Executor {
 public:
  using Executor::Executor;

  WorkerRecipe recipe() const override {
    const auto& python = std::get<PythonWorkload>(plan_.workload);
    // One sweep may have cases for both devices.
    const auto device = plan_.params.find("device");
    const bool flushes =
        plan_.flush_l2 && (device == plan_.params.end() || device->second.text != "cpu");
    return {.process = {.argv = {python.interpreter, required_module("python/worker.py")},
                        .cwd = plan_.cwd,
                        .env = plan_.env},
            .requests = request("setup", {python.setup}) + request("stmt", {python.stmt}) +
                        (flushes ? request("flush_l2", {}) : ""),
            .sampler_request = request("stacks", {})};
  }
};

// A program, which slowdiff-launcher starts afresh for each call.
class CommandExecutor final : public Executor {
 public:
  using Executor::Executor;

  WorkerRecipe recipe() const override { return recipe_of(std::array{&plan_}); }

  bool can_batch() const override { return false; }

  std::vector<std::string> code_files(pid_t /*worker*/) const override {
    const Argv& argv = std::get<CommandWorkload>(plan_.workload).argv;
    return linked_libraries(argv.front(), plan_.cwd, plan_.env);
  }
};

// A program that slowdiff-stepper starts once, and whose steps are the calls.
class StepsExecutor final : public Executor {
 public:
  using Executor::Executor;

  WorkerRecipe recipe() const override {
    const Argv& argv = std::get<CommandWorkload>(plan_.workload).argv;
    const StepMarks& steps = *plan_.steps;
    const bool by_range = steps.kind == "nvtx";
    if (by_range && !find_module(nvtx_module)) {
      throw CaseEnded{Status::failed,
                      "this slowdiff was built without NVTX's headers; build it with them"};
    }
    static const TemporaryFolder scratch("make a folder for multiprocessing");
    return {.process = {.argv = {required_module("slowdiff-stepper")}},
            .requests = command_requests({argv, plan_.cwd, plan_.env}, plan_.before_each) +
                        request("set", {"SLOWDIFF_SCRATCH", scratch.path()}) +
                        request("steps", {steps.kind, steps.name}) +
                        (by_range ? request("nvtx", {required_module(nvtx_module)}) : ""),
            .scope = Scope::lasting_child};
  }

  std::vector<std::string> code_files(pid_t worker) const override {
    std::vector<std::string> files;
    for (const pid_t process : descendants_of(worker)) {
      std::ranges::move(mapped_code_files(process), std::back_inserter(files));
    }
    return files;
  }
};

// One benchmark of a suite, by itself. Unless its harness is driven as a worker, a call is a
// brief process of the harness, whose own time means nothing.
class BenchmarkExecutor final : public Executor {
 public:
  using Executor::Executor;

  WorkerRecipe recipe() const override {
    const auto& benchmark = std::get<BenchmarkWorkload>(plan_.workload);
    const SuiteTraits& traits = benchmark.suite->traits();
    if (traits.driven != SuiteTraits::Driven::as_worker) {
      return recipe_of(benchmark.suite->process(std::array{benchmark.selector},
                                                {traits.shortest_sample_seconds}),
                       plan_);
    }
    WorkerRecipe recipe = recipe_of(std::array{&plan_});
    recipe.serves_several = false;
    return recipe;
  }
};

}  // namespace

std::vector<std::string> Executor::code_files(pid_t worker) const {
  return mapped_code_files(worker);
}

std::unique_ptr<Executor> executor_for(const CasePlan& plan) {
  const Workload& kind = plan.workload;
  if (plan.steps) return std::make_unique<StepsExecutor>(plan);
  if (std::holds_alternative<CommandWorkload>(kind)) return std::make_unique<CommandExecutor>(plan);
  if (std::holds_alternative<PythonWorkload>(kind)) return std::make_unique<PythonExecutor>(plan);
  if (std::holds_alternative<BenchmarkWorkload>(kind))
    return std::make_unique<BenchmarkExecutor>(plan);
  return std::make_unique<NativeExecutor>(plan);
}

WorkerRecipe recipe_of(const SuiteProcess& run, const CasePlan& plan) {
  WorkerRecipe recipe = launcher_recipe(command_requests(run.process, plan.before_each));
  if (const auto& marks = run.marks) {
    recipe.requests +=
        request("marks", {run.results, marks->begin, std::to_string(marks->skipped), marks->end});
  }
  if (run.prints_results) {
    recipe.output = std::make_shared<Descriptor>(run.open_results());
    recipe.process.descriptors[STDOUT_FILENO] = recipe.output->get();
  }
  return recipe;
}

WorkerRecipe recipe_of(std::span<const CasePlan* const> plans) {
  if (std::holds_alternative<CommandWorkload>(plans[0]->workload) && !plans[0]->steps) {
    std::string requests;
    for (std::size_t slot = 0; slot < plans.size(); ++slot) {
      const CasePlan& plan = *plans[slot];
      const Argv& argv = std::get<CommandWorkload>(plan.workload).argv;
      requests += request("slot", {std::to_string(slot)}) +
                  command_requests({argv, plan.cwd, plan.env}, plan.before_each);
    }
    return launcher_recipe(std::move(requests));
  }
  if (suite_of(*plans[0]) == nullptr) return executor_for(*plans[0])->recipe();
  Message tests;
  for (const CasePlan* plan : plans)
    tests.push_back(std::get<BenchmarkWorkload>(plan->workload).selector[0]);
  return {.process = suite_of(*plans[0])->process({}, {}).process,
          .requests = request("tests", tests),
          .sampler_request = request("stacks", {}),
          .serves_several = true};
}

WorkerRecipe gpu_check_recipe() {
  return {{.argv = {required_module("slowdiff-worker")}},
          request("device_module", {find_module("device_cuda.so").value_or("")})};
}

bool asks_for_gpu(const CasePlan& plan) {
  const auto device = plan.params.find("device");
  return device != plan.params.end() && device->second.text == "gpu";
}

}  // namespace slowdiff
