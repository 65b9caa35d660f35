#include "scenarios/project_file.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "scenarios/command_text.hpp"
#include "scenarios/field_reader.hpp"
#include "scenarios/places.hpp"
#include "scenarios/plan.hpp"
#include "scenarios/selection.hpp"
#include "support/error.hpp"
#include "support/json_text.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

namespace fs = std::filesystem;

std::string shown_path(const std::string& path) {
  const std::string relative = fs::path(path).lexically_relative(current_folder());
  return relative.size() < path.size() ? relative : path;
}

bool has_a_key(const Value& document, std::initializer_list<const char*> keys) {
  return std::ranges::any_of(keys, [&](const char* key) { return document.find(key) != nullptr; });
}

// What it runs, as for a command that is typed.
std::string name_of_inline(const Value& scenario) {
  const Value* python = scenario.find("python");
  const Value* text = python != nullptr ? python->find("stmt") : scenario.find("command");
  if (text == nullptr) text = scenario.find("plugin");
  if (text == nullptr) return "";
  std::vector<std::string> words{text->text()};
  for (const Value& word : text->items()) words.push_back(word.text());
  return replaced(trim(join(words, python != nullptr ? "\n" : " ")), "\n", "; ");
}

class ProjectReader : FieldReader {
 public:
  ProjectReader(const std::string& path, const FileReader& read, const std::string& origin)
      : FieldReader(shown_path(path) + origin),
        read_(read),
        origin_(origin),
        file_{.source = shown_path(path) + origin, .folder = fs::path(path).parent_path()} {}

  ProjectFile read(const Value& document) {
    if (!document.is(Value::Kind::object)) {
      refuse(document,
             fmt::format(R"(it must be one JSON object, such as {{"scenarios": [...]}}, not {})",
                         kind_name(document)));
    }
    check_keys(document, {"build", "base", "metric", "threshold", "thresholds", "scenarios",
                          "description", "$schema"});
    for (const auto& [key, value] : document.members()) {
      if (key == "build") read_build(value);
      if (key == "base") file_.base = required_text(value, key);
      if (key == "metric") read_metric(value);
      if (key == "threshold") read_thresholds(value);
      if (key == "thresholds") read_case_thresholds(value);
      if (key == "scenarios") read_scenarios(value);
      if (key == "description" || key == "$schema") text(value, key);
    }
    return std::move(file_);
  }

 private:
  static std::vector<Value> one_or_several(const Value& value) {
    return value.is(Value::Kind::array) ? value.items() : std::vector{value};
  }

  void read_build(const Value& value) {
    const CommandTemplate given = command(value, "build");
    for (const Template& word : given.words) file_.build.push_back(word.text);
    try {
      if (given.is_string) file_.build = command_argv(given.words[0].text);
    } catch (const InputError& error) {
      throw InputError(given.words[0].place + ": " + error.what());
    }
  }

  void read_metric(const Value& value) {
    std::vector<std::string> names;
    for (const Value& name : one_or_several(value))
      names.push_back(required_text(name, "metric").text);
    file_.metric = {join(names, ","), place(value, "metric")};
  }

  void read_thresholds(const Value& value) {
    for (const Value& item : one_or_several(value)) {
      const Template given = scalar(item, "threshold");
      const std::size_t sign = given.text.rfind('=');
      const double share = parse_threshold(given.text.substr(sign + 1), given.place);
      if (sign == npos) file_.threshold = share;
      if (sign != npos) file_.metric_thresholds.push_back(given);
    }
  }

  void read_case_thresholds(const Value& value) {
    if (!value.is(Value::Kind::object))
      wrong_type(value, "thresholds", R"(an object such as {"parse/*": "10%"})");
    for (const auto& [glob, share] : value.members()) {
      const Template given = scalar(share, glob);
      file_.case_thresholds.emplace_back(glob, parse_threshold(given.text, given.place));
    }
  }

  void read_scenarios(const Value& value) {
    for (const Value& item : one_or_several(value)) {
      if (item.is(Value::Kind::string)) {
        file_.scenarios.push_back(named_scenario(item));
        continue;
      }
      if (!item.is(Value::Kind::object))
        wrong_type(item, "scenarios", "a list of files' names and of scenarios");
      ScenarioFile& scenario =
          file_.scenarios.emplace_back(read_scenario(item, file_.source, name_of_inline(item)));
      scenario.source = place(item);
      scenario.folder = file_.folder;
    }
  }

  ScenarioFile named_scenario(const Value& item) const {
    const std::string name = required_text(item, "scenarios").text;
    const bool is_built_in = kernel_catalogue().contains(name);
    const std::string path = (fs::path(file_.folder) / name).lexically_normal();
    const std::optional<std::string> text =
        is_built_in ? std::string(kernel_catalogue().at(name).sweep) : read_(path);
    if (!text) {
      refuse(item, fmt::format(R"(there is no scenario file "{0}"; name one by its path from this )"
                               R"(file, or write {{"command": "{0}"}} to run it)",
                               name));
    }
    const std::string source = is_built_in ? name : shown_path(path) + origin_;
    ScenarioFile scenario =
        read_scenario(parse_json(*text, source), source, scenario_name_of(path));
    scenario.folder = fs::path(path).parent_path();
    return scenario;
  }

  const FileReader& read_;
  const std::string& origin_;
  ProjectFile file_;
};

}  // namespace

std::optional<double> ProjectFile::threshold_of(const std::string& id) const {
  for (auto last = case_thresholds.rbegin(); last != case_thresholds.rend(); ++last) {
    if (matches_filters(id, {last->first})) return last->second;
  }
  return threshold;
}

std::optional<std::string> find_project_file() {
  const fs::path start = current_folder(), root = checkout_around(start);
  const bool is_in_repository = access((root / ".git").c_str(), F_OK) == 0;
  for (fs::path folder = start;; folder = folder.parent_path()) {
    const std::string path = folder / project_file_name;
    // It names commands to run, and anyone may write in a folder such as /tmp.
    if (struct stat status{}; stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
                              (is_in_repository || folder == start || status.st_uid == geteuid())) {
      return path;
    }
    if (!folder.has_relative_path() || (is_in_repository && folder == root)) return std::nullopt;
  }
}

std::optional<ProjectFile> read_project(const std::string& path, const FileReader& read,
                                        const std::string& origin) {
  const std::optional<std::string> text = read(path);
  if (!text) return std::nullopt;
  const Value document = parse_json(*text, shown_path(path) + origin);
  if (has_a_key(document,
                {"cases", "steps", "traceEvents", "command", "kernel", "python", "plugin"}) &&
      !has_a_key(document, {"build", "base", "scenarios"})) {
    return std::nullopt;
  }
  return ProjectReader(path, read, origin).read(document);
}

}  // namespace slowdiff
