#include "app/environments/mixer.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "probes/process/child.hpp"
#include "probes/process/installation.hpp"
#include "probes/process/message.hpp"
#include "scenarios/settings.hpp"
#include "support/error.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

// A statement's interpreter, or the program of a command that starts with one. Null for any other.
std::string* python_of(CasePlan& plan) {
  if (auto* statement = std::get_if<PythonWorkload>(&plan.workload)) return &statement->interpreter;
  auto* command = std::get_if<CommandWorkload>(&plan.workload);
  if (command == nullptr) return nullptr;
  const std::string name = file_name(command->argv.front());
  return name.starts_with("python") || name.starts_with("pypy") ? command->argv.data() : nullptr;
}

// All that it runs, but for its Python.
Argv code_of(CasePlan plan) {
  if (std::string* python = python_of(plan)) python->clear();
  Argv code{plan.id, plan.cwd};
  if (const auto* statement = std::get_if<PythonWorkload>(&plan.workload)) {
    code.insert(code.end(), {statement->setup, statement->stmt});
  } else if (const auto* command = std::get_if<CommandWorkload>(&plan.workload)) {
    code.insert(code.end(), command->argv.begin(), command->argv.end());
  } else {
    for (const auto& [key, param] : plan.params) {
      if (!key.starts_with(variable_prefix)) code.push_back(param.text);
    }
  }
  return code;
}

std::vector<Change> changed_variables(const CasePlan& base, const CasePlan& head) {
  std::map<std::string, Change> all;
  for (const auto& [name, value] : base.env) all[name].base = value;
  for (const auto& [name, value] : head.env) all[name].head = value;
  std::vector<Change> changes;
  for (const auto& [name, change] : all) {
    if (change.base == change.head) continue;
    changes.push_back({std::string(variable_prefix) + name, change.base, change.head});
  }
  return changes;
}

}  // namespace

Mixer::Mixer(const PairedPlans& sides) : sides_(sides) {
  for (std::size_t i = 0; i < std::max(sides.base.size(), sides.head.size()); ++i) {
    if (sides.base.size() == sides.head.size() && code_of(sides.base[i]) == code_of(sides.head[i]))
      continue;
    throw InputError(
        "bisect mixes installations and variables, but --base and --head change what is run; let "
        "them set only python=PROGRAM and env.NAME=VALUE");
  }
  CasePlan base = sides.base.front(), head = sides.head.front();
  if (python_of(base) != nullptr && *python_of(base) != *python_of(head)) {
    base_python_ = *python_of(base);
    head_python_ = *python_of(head);
    compare_installations();
  }
  std::ranges::move(changed_variables(base, head), std::back_inserter(differences_));
  if (differences_.empty()) {
    throw InputError(
        "--base and --head have the same interpreter, packages and variables, so there is nothing "
        "to bisect");
  }
}

std::string Mixer::run_script(const std::string& python, std::vector<std::string> words) const {
  constexpr double timeout_seconds = 300;
  const std::string script = find_module("python/slowdiff_installations.py").value_or("");
  words.insert(words.begin(), {python, "-B", script});
  const Descriptor output = make_memory_file();
  Child child({.argv = std::move(words),
               .cwd = sides_.base.front().cwd,
               .descriptors = {{STDOUT_FILENO, output.get()}}});
  const std::optional<ExitStatus> status = child.wait(timeout_seconds);
  child.kill_tree();
  if (!status || !status->ok()) {
    throw InputError(
        fmt::format("{}: its packages cannot be read; it must be Python 3.8 or later\n{}", python,
                    child.output_tail()));
  }
  lseek(output.get(), 0, SEEK_SET);
  return read_to_end(output.get());
}

void Mixer::compare_installations() {
  const std::string base = folder_.path() + "/base.json", head = folder_.path() + "/head.json";
  run_script(base_python_, {"list", base});
  run_script(head_python_, {"list", head});
  const std::string lines = run_script(base_python_, {"compare", base, head});
  for (const std::string_view line : split_nonempty(lines, '\n')) {
    const Message words = decode_message(line);
    if (words.size() < 3 || (words[0] != "python" && !words[0].starts_with("package."))) continue;
    const auto side = [&](std::size_t at) {
      return words[at] == "-" ? std::nullopt : std::optional(words[at]);
    };
    differences_.push_back({words[0], side(1), side(2)});
    bound_to_python_.insert(bound_to_python_.end(), words.begin() + 3, words.end());
  }
}

std::vector<CasePlan> Mixer::mix(const Subset& taken) {
  const std::string place = fmt::format("{}/mix-{}", folder_.path(), ++mixes_);
  std::vector<std::string> words{"mix", folder_.path() + "/base.json",
                                 folder_.path() + "/head.json", place};
  std::vector<CasePlan> plans = sides_.base;
  for (const std::size_t index : taken) {
    const Change& change = differences_[index];
    if (!change.key.starts_with(variable_prefix)) {
      words.push_back(change.key);
      continue;
    }
    const std::string name = change.key.substr(variable_prefix.size());
    for (CasePlan& plan : plans) {
      plan.env.erase(name);
      if (change.head) plan.env[name] = *change.head;
    }
  }
  if (base_python_.empty()) return plans;
  run_script(base_python_, std::move(words));
  for (CasePlan& plan : plans) {
    if (std::string* python = python_of(plan)) *python = place + "/bin/python";
    plan.env["PYTHONDONTWRITEBYTECODE"] = "1";  // it would go through the links
  }
  return plans;
}

}  // namespace slowdiff
