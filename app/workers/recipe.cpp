#include "app/workers/recipe.hpp"

#include "app/workers/worker.hpp"
#include "probes/environment/machine.hpp"
#include "probes/process/installation.hpp"
#include "probes/process/message.hpp"

namespace slowdiff {
namespace {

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

WorkerRecipe native_recipe(const CasePlan& plan, const std::string& module,
                           const std::string& name) {
  WorkerRecipe recipe = gpu_check_recipe();
  recipe.process.cwd = plan.cwd;
  recipe.process.env = plan.env;
  recipe.requests += request("module", {module, name});
  for (const auto& [key, param] : plan.params) {
    Message words{key, param.text};
    if (param.number) words.push_back(number_word(*param.number));
    recipe.requests += request("param", words);
  }
  if (const auto bytes = available_memory_bytes()) {
    recipe.requests += request("free_memory", {std::to_string(*bytes)});
  }
  if (plan.flush_l2) recipe.requests += request("flush_l2", {});
  return recipe;
}

// The solvers are apart because their libraries are large, and start threads when loaded.
std::string kernel_module(const CasePlan& plan, const std::string& kernel) {
  return required_module(std::string(kernel == "gesv" ? "solvers" : "kernels") +
                         (asks_for_gpu(plan) ? "_cuda.so" : "_cpu.so"));
}

}  // namespace

WorkerRecipe recipe_for(const CasePlan& plan) {
  if (const auto* kernel = std::get_if<KernelWorkload>(&plan.workload)) {
    return native_recipe(plan, kernel_module(plan, kernel->name), kernel->name);
  }
  if (const auto* plugin = std::get_if<PluginWorkload>(&plan.workload)) {
    return native_recipe(plan, plugin->path, plan.scenario);
  }
  if (const auto* python = std::get_if<PythonWorkload>(&plan.workload)) {
    return {{.argv = {python->interpreter, required_module("python/worker.py")},
             .cwd = plan.cwd,
             .env = plan.env},
            request("setup", {python->setup}) + request("stmt", {python->stmt})};
  }
  return launcher_recipe({&plan});
}

WorkerRecipe launcher_recipe(const std::vector<const CasePlan*>& plans) {
  WorkerRecipe recipe{.process = {.argv = {required_module("slowdiff-launcher")}},
                      .is_launcher = true};
  for (std::size_t slot = 0; slot < plans.size(); ++slot) {
    const CasePlan& plan = *plans[slot];
    Message variables;
    for (const auto& [name, value] : plan.env) variables.push_back(name + "=" + value);
    recipe.requests += request("slot", {std::to_string(slot)}) + request("cwd", {plan.cwd}) +
                       request("variables", variables) +
                       request("command", std::get<CommandWorkload>(plan.workload).argv) +
                       request("before_each", plan.before_each);
  }
  return recipe;
}

WorkerRecipe gpu_check_recipe() {
  return {{.argv = {required_module("slowdiff-worker")}},
          request("device_module", {find_module("device_cuda.so").value_or("")})};
}

bool is_command(const CasePlan& plan) {
  return std::holds_alternative<CommandWorkload>(plan.workload);
}

bool asks_for_gpu(const CasePlan& plan) {
  const auto device = plan.params.find("device");
  return device != plan.params.end() && device->second.text == "gpu";
}

}  // namespace slowdiff
