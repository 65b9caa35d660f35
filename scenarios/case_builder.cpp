#include "scenarios/case_builder.hpp"

#include <fmt/core.h>

#include "scenarios/command_text.hpp"
#include "scenarios/limits.hpp"
#include "support/error.hpp"
#include "support/secrets.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

class CaseBuilder {
 public:
  CaseBuilder(const ScenarioFile& scenario, const Settings& settings, const Places& places,
              Params point)
      : scenario_(scenario), settings_(settings), places_(places), plan_(scenario.shared) {
    plan_.scenario = scenario.name;
    plan_.params = std::move(point);
    for (const std::string& key : scenario.declared) {
      if (!plan_.params.contains(key)) unset_[key] = {};
    }
  }

  CasePlan build() {
    plan_.cwd = places_.working_folder(text(scenario_.cwd), is_typed(scenario_.cwd));
    plan_.workload = workload();
    plan_.before = command(scenario_.before);
    plan_.before_each = command(scenario_.before_each);
    plan_.after = command(scenario_.after);
    for (const auto& [name, value] : scenario_.env) {
      plan_.env[name] = places_.argument(text(value));
      if (is_secret_name("env." + name)) note_secret_keys(value, contains);
    }
    take_variables();
    return std::move(plan_);
  }

 private:
  // Runs `fill` on a template, and gives its errors their place.
  template <class Fill>
  auto filled(const Template& source, Fill fill) {
    try {
      for (std::size_t at = 0; !unset_.empty() && at < source.text.size(); ++at) {
        const auto* placeholder = placeholder_at(source.text, at, unset_);
        if (placeholder == nullptr) continue;
        const bool one_sided = settings_.other_side.contains(placeholder->first);
        throw InputError(fmt::format("{{{}}} has no value in some cases; give it one {}",
                                     placeholder->first,
                                     one_sided ? "with both --base and --head" : "in every grid"));
      }
      note_secret_keys(source, is_in_secret);
      return fill(source.text, plan_.params);
    } catch (const InputError& error) {
      throw InputError(source.place + ": " + error.what());
    }
  }

  void note_secret_keys(const Template& source, bool (*holds)(std::string_view, std::string_view)) {
    if (!contains(source.text, "{")) return;
    for (const auto& [key, param] : plan_.params) {
      if (holds(source.text, "{" + key + "}")) plan_.secret_keys.insert(key);
    }
  }

  std::string text(const Template& source) {
    std::string result = filled(source, substitute);
    if ((text_bytes_ += result.size()) > most_plan_bytes) throw too_much_text(scenario_.source);
    return result;
  }

  // Whether a path starts with a value from the command line.
  bool is_typed(const Template& path) const {
    const auto* placeholder = placeholder_at(path.text, 0, plan_.params);
    return placeholder != nullptr && settings_.by_key.contains(placeholder->first);
  }

  Argv command(const CommandTemplate& source) {
    if (source.words.empty()) return {};
    const Template& first = source.words.front();
    Argv argv;
    if (!source.is_string) {
      for (const Template& word : source.words) argv.push_back(text(word));
    } else if (auto words = filled(first, split_command)) {
      argv = std::move(*words);
    } else {
      return filled(first, shell_command);
    }
    if (argv.empty() || argv[0].empty()) throw InputError(first.place + " names no program");
    argv[0] = places_.program(argv[0], is_typed(first), plan_.cwd);
    for (std::size_t i = 1; i < argv.size(); ++i) argv[i] = places_.argument(argv[i]);
    return argv;
  }

  std::string interpreter(const Template& source) {
    const std::string path = text(source);
    if (path.empty()) throw InputError(source.place + " names no program");
    if (path.find('/') == std::string::npos) return path;
    return path.starts_with('/') ? places_.argument(path) : places_.file(path, is_typed(source));
  }

  Workload workload() {
    if (const Kernel* kernel = scenario_.kernel)
      return KernelWorkload{kernel->name, kernel->module};
    if (const auto& plugin = scenario_.plugin) {
      return PluginWorkload{places_.file(text(*plugin), is_typed(*plugin))};
    }
    if (const auto& python = scenario_.python) {
      return PythonWorkload{interpreter(python->interpreter), text(python->setup),
                            text(python->stmt)};
    }
    return CommandWorkload{command(scenario_.command)};
  }

  // Reports hold parameters and get published, so a variable stays one only if the id needs it.
  void take_variables() {
    for (const auto& [key, setting] : settings_.by_key) {
      if (!key.starts_with(variable_prefix)) continue;
      plan_.env[key.substr(variable_prefix.size())] = plan_.params.at(key).text;
      if (!setting.axis.listed) plan_.params.erase(key);
    }
  }

  const ScenarioFile& scenario_;
  const Settings& settings_;
  const Places& places_;
  CasePlan plan_;
  Params unset_;  // declared, but not by this point's grid
  std::size_t text_bytes_ = 0;
};

}  // namespace

CasePlan build_case(const ScenarioFile& scenario, const Settings& settings, const Places& places,
                    Params point) {
  return CaseBuilder(scenario, settings, places, std::move(point)).build();
}

std::size_t weight_in_bytes(const CasePlan& plan) {
  std::size_t bytes = 0;
  const auto add = [&](const auto&... texts) { ((bytes += sizeof texts + texts.size()), ...); };
  const auto add_words = [&](const Argv& words) {
    for (const std::string& word : words) add(word);
  };
  add(plan.id, plan.scenario, plan.cwd);
  for (const auto& [key, param] : plan.params) add(key, param.text);
  for (const auto& [name, value] : plan.env) add(name, value);
  for (const Argv* hook : {&plan.before, &plan.before_each, &plan.after}) add_words(*hook);
  if (const auto* command = std::get_if<CommandWorkload>(&plan.workload)) add_words(command->argv);
  if (const auto* plugin = std::get_if<PluginWorkload>(&plan.workload)) add(plugin->path);
  if (const auto* python = std::get_if<PythonWorkload>(&plan.workload)) {
    add(python->interpreter, python->setup, python->stmt);
  }
  return bytes;
}

}  // namespace slowdiff
