#include "scenarios/scenario_file.hpp"

#include <fmt/core.h>

#include "scenarios/field_reader.hpp"
#include "scenarios/limits.hpp"
#include "scenarios/plan.hpp"
#include "support/error.hpp"
#include "support/strings.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

using Kind = Value::Kind;

class ScenarioReader : FieldReader {
 public:
  explicit ScenarioReader(const std::string& source) : FieldReader(source) {
    file_.source = source;
  }

  ScenarioFile read(const Value& document, const std::string& default_name) {
    check_document(document);
    read_workload(document);
    file_.name = file_.kernel != nullptr ? file_.kernel->name : default_name;
    if (const Value* name = document.find("name")) file_.name = required_text(*name, "name").text;
    read_sweep(document);
    read_surroundings(document);
    read_measuring(document);
    return std::move(file_);
  }

 private:
  void check_document(const Value& document) const {
    if (!document.is(Kind::object)) {
      refuse(document, fmt::format("a scenario is one JSON object, such as "
                                   "{{\"command\": \"./prog\"}}, not {}",
                                   kind_name(document)));
    }
    for (const char* key : {"cases", "benchmarks", "results", "traceEvents"}) {
      if (document.find(key) == nullptr) continue;
      refuse(document, "this holds results, not a scenario; read it with `slowdiff show`");
    }
    check_keys(
        document,
        {"name",   "kernel",      "command", "suite",    "python", "plugin",      "params",
         "full",   "threshold",   "budget",  "timeout",  "warmup", "cwd",         "env",
         "before", "before_each", "after",   "flush_l2", "steps",  "description", "$schema"});
    for (const char* key : {"description", "$schema"}) {
      if (const Value* value = document.find(key)) text(*value, key);
    }
  }

  // JSON has no multi-line strings, so code may be a list of lines.
  Template code(const Value& value, std::string_view key) const {
    if (!value.is(Kind::array)) return text(value, key);
    Template result{.place = place(value, key)};
    for (const Value& line : value.items()) result.text += text(line, key).text + "\n";
    return result;
  }

  PythonTemplate python(const Value& value) const {
    if (!value.is(Kind::object)) wrong_type(value, "python", "an object with \"stmt\"");
    check_keys(value, {"interpreter", "setup", "stmt"});
    PythonTemplate result;
    if (const Value* found = value.find("interpreter")) {
      result.interpreter = required_text(*found, "interpreter");
    }
    if (const Value* found = value.find("setup")) result.setup = code(*found, "setup");
    if (const Value* found = value.find("stmt")) result.stmt = code(*found, "stmt");
    if (trim(result.stmt.text).empty())
      refuse(value, "\"python\" needs \"stmt\", the code to time");
    return result;
  }

  const Kernel& kernel(const Value& value) const {
    const std::string name = text(value, "kernel").text;
    const auto& catalogue = kernel_catalogue();
    if (!catalogue.contains(name)) {
      refuse(value,
             fmt::format("unknown kernel \"{}\"; {}", name, suggest(name, keys_of(catalogue))));
    }
    return catalogue.at(name);
  }

  void read_workload(const Value& document) {
    std::string first;
    for (const auto& [key, value] : document.members()) {
      if (key == "kernel") {
        file_.kernel = &kernel(value);
      } else if (key == "command") {
        file_.command = command(value, key);
        if (file_.command.words.empty()) refuse(value, "\"command\" is empty; name a program");
      } else if (key == "python") {
        file_.python = python(value);
      } else if (key == "plugin") {
        file_.plugin = required_text(value, key);
      } else {
        continue;
      }
      if (!first.empty()) {
        refuse(value, fmt::format("a scenario has one workload, but here are \"{}\" and \"{}\"; "
                                  "keep one",
                                  first, key));
      }
      first = key;
    }
    if (first.empty()) {
      refuse(document, R"(nothing to measure; add "command", "python", "plugin" or "kernel")");
    }
  }

  Param param(const Value& value, const std::string& key) const {
    const std::string spelling = scalar(value, key).text;
    Param result = read_param(spelling);
    // Quotes round a decimal say that it is a version, and their absence that it is a number.
    if (spelling.find('.') != std::string::npos && result.text == spelling) {
      result = value.is(Kind::number) ? Param{plain_number(value.number()), value.number()}
                                      : Param{spelling};
    }
    return file_.kernel != nullptr ? file_.kernel->checked(key, result, place(value)) : result;
  }

  Axis axis(const Value& value, const std::string& key) const {
    check_parameter_name(key, place(value));
    if (!value.is(Kind::array)) return {.values = {param(value, key)}};
    if (value.items().empty()) {
      refuse(value, fmt::format("\"{}\" is an empty list; give it a value or more", key));
    }
    Axis result{.listed = true};
    for (const Value& item : value.items()) result.values.push_back(param(item, key));
    return result;
  }

  Grid grid(const Value& value, std::string_view name) {
    if (!value.is(Kind::object)) wrong_type(value, name, "an object, or a list of objects");
    Grid result;
    for (const auto& [key, values] : value.members()) {
      result[key] = axis(values, key);
      if (name == "full" && !file_.declared.contains(key)) {
        refuse(values, fmt::format("\"full\" sets \"{}\", which \"params\" lacks; {}", key,
                                   suggest(key, {file_.declared.begin(), file_.declared.end()})));
      }
      file_.declared.insert(key);
      if (file_.declared.size() > most_parameters) {
        refuse(values, fmt::format("a scenario may have {} parameters at most", most_parameters));
      }
    }
    return result;
  }

  std::vector<Grid> grids(const Value& value, std::string_view name) {
    if (!value.is(Kind::array)) return {grid(value, name)};
    if (value.items().empty()) {
      refuse(value, fmt::format("\"{}\" is an empty list; add a grid, or remove it", name));
    }
    std::vector<Grid> result;
    for (const Value& item : value.items()) result.push_back(grid(item, name));
    return result;
  }

  void read_sweep(const Value& document) {
    if (file_.kernel != nullptr) {
      for (const auto& entry : file_.kernel->parameters) file_.declared.insert(entry.first);
    }
    if (const Value* params = document.find("params")) file_.grids = grids(*params, "params");
    if (const Value* full = document.find("full")) {
      file_.full_grids = grids(*full, "full");
      file_.full_replaces_grids = full->is(Kind::array);
    }
  }

  void read_surroundings(const Value& document) {
    for (const auto& [key, value] : document.members()) {
      if (key == "cwd") file_.cwd = required_text(value, key);
      if (key == "before") file_.before = command(value, key);
      if (key == "before_each") file_.before_each = command(value, key);
      if (key == "after") file_.after = command(value, key);
      if (key == "env") read_env(value);
    }
  }

  void read_env(const Value& env) {
    if (!env.is(Kind::object)) wrong_type(env, "env", "an object such as {\"LANG\": \"C\"}");
    for (const auto& [name, value] : env.members()) {
      if (name.empty() || name.find_first_of(std::string_view("=\0", 2)) != std::string::npos) {
        refuse(value,
               fmt::format("\"{}\" cannot name a variable; write \"NAME\": \"value\"", name));
      }
      file_.env[name] = scalar(value, name);
    }
  }

  void read_measuring(const Value& document) {
    CasePlan& plan = file_.shared;
    for (const Value::Member& member : document.members()) {
      const auto parsed = [&](auto parse) {
        const Template typed = scalar(member.value, member.key);
        return parse(typed.text, typed.place);
      };
      if (member.key == "threshold") plan.threshold = parsed(parse_threshold);
      if (member.key == "budget") plan.budget_seconds = parsed(parse_duration);
      if (member.key == "timeout") plan.timeout_seconds = parsed(parse_duration);
      if (member.key == "warmup") plan.warmup = parsed(parse_warmup);
      if (member.key != "suite" && member.key != "steps") continue;
      if (file_.command.words.empty()) {
        refuse(
            member.value,
            fmt::format(R"("{}" says how to run a "command"; add one, or remove it)", member.key));
      }
      if (member.key == "steps") {
        plan.steps = parsed(parse_steps);
        continue;
      }
      plan.suite = parsed([](const std::string& text, const std::string& place) {
        return SuiteChoice{text, place};
      });
    }
    if (const Value* flush = document.find("flush_l2")) {
      if (!flush->is(Kind::boolean)) wrong_type(*flush, "flush_l2", "true or false");
      plan.flush_l2 = flush->boolean();
      if (plan.flush_l2 && !file_.command.words.empty()) {
        refuse(
            *flush,
            R"("flush_l2" cannot reach inside a "command"; remove it, and flush in the program)");
      }
    }
  }

  ScenarioFile file_;
};

}  // namespace

// A pipe's name, such as /dev/fd/63, says nothing.
std::string scenario_name_of(const std::string& path) {
  const std::string file = file_name(path);
  const std::size_t extension = file.find(".json");
  return extension == std::string::npos || extension == 0 ? "scenario" : file.substr(0, extension);
}

ScenarioFile read_scenario(const Value& document, const std::string& source,
                           const std::string& default_name) {
  return ScenarioReader(source).read(document, default_name);
}

void check_parameter_name(const std::string& key, const std::string& place) {
  if (key.empty() || key.find_first_of("=,{}") != std::string::npos) {
    throw InputError(
        fmt::format("{}: \"{}\" cannot name a parameter; use a word without "
                    "commas, braces or =",
                    place, key));
  }
  if (key.starts_with("env.")) {
    throw InputError(
        fmt::format("{}: \"{}\" cannot name a parameter; sweep a variable with "
                    "\"env\": {{\"NAME\": \"{{parameter}}\"}}",
                    place, key));
  }
}

}  // namespace slowdiff
