#include "app/runner/known_secrets.hpp"

#include "scenarios/command_text.hpp"

namespace slowdiff {

void learn_secrets(const Argv& command) {
  for (std::size_t at = 0; at < command.size(); ++at) {
    const bool is_script =
        at == 0 || (command[at - 1].starts_with('-') && command[at - 1].ends_with('c'));
    is_script ? known_secrets().learn_from(command[at])
              : known_secrets().learn_setting(command[at]);
  }
  // A flag and its value are two words.
  if (command.size() > 1) known_secrets().learn_from(command_line(command));
}

void learn_secrets(const CasePlan& plan) {
  Secrets& known = known_secrets();
  for (const auto& [name, value] : plan.env) known.learn("env." + name, value);
  for (const auto& [key, param] : plan.params) known.learn(key, param.text);
  for (const std::string& key : plan.secret_keys) known.learn_secret(key, plan.params.at(key).text);
  for (const Argv* hook : {&plan.before, &plan.before_each, &plan.after}) learn_secrets(*hook);
  if (const auto* command = std::get_if<CommandWorkload>(&plan.workload)) {
    learn_secrets(command->argv);
  }
  if (const auto* python = std::get_if<PythonWorkload>(&plan.workload)) {
    known.learn_from(python->setup + "\n" + python->stmt);
  }
}

}  // namespace slowdiff
