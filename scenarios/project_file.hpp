#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/scenario_file.hpp"

namespace slowdiff {

inline constexpr const char* project_file_name = "slowdiff.json";

// How a project is built and measured. Its paths are those of the user's checkout.
struct ProjectFile {
  std::string source;  // how errors name it
  std::string folder;

  Argv build;
  std::optional<Template> base, metric;
  std::optional<double> threshold;
  std::vector<Template> metric_thresholds;                      // each as "memory=20%"
  std::vector<std::pair<std::string, double>> case_thresholds;  // by glob
  std::vector<ScenarioFile> scenarios;

  // That of the last glob that matches, or else the common one.
  std::optional<double> threshold_of(const std::string& id) const;
};

// The nearest one in the current folder or above, up to the root of its repository.
std::optional<std::string> find_project_file();

// Gives a file's text by its absolute path, or nothing if there is none.
using FileReader = std::function<std::optional<std::string>(const std::string& path)>;

// Absent if there is no such file, or if it is a scenario or a result. `origin` follows the
// names of files in errors, as " of 1a2b3c4d" does.
std::optional<ProjectFile> read_project(const std::string& path, const FileReader& read,
                                        const std::string& origin = "");

}  // namespace slowdiff
