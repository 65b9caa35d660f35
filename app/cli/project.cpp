#include "app/cli/project.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "app/cli/metric_check.hpp"
#include "app/cli/planning.hpp"
#include "app/runner/known_secrets.hpp"
#include "reports/compare/policy.hpp"
#include "scenarios/places.hpp"
#include "support/descriptor.hpp"
#include "support/error.hpp"
#include "support/output_file.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

std::optional<std::string> read_users_file(const std::string& path) {
  std::error_code none;
  return std::filesystem::is_regular_file(path, none) ? read_file(path) : std::nullopt;
}

// The same checks as for the flags, with the place in the file.
void check_as_flags(const ProjectFile& project) {
  Options flags;
  const auto check = [&](const Template& given, const char* flag, auto how) {
    try {
      how(flags);
    } catch (const InputError& error) {
      throw InputError(replaced(error.what(), flag, given.place));
    }
  };
  if (project.metric) {
    flags.metric = project.metric->text;
    check(*project.metric, "--metric", [](const Options& options) { check_metric(options); });
  }
  for (const Template& threshold : project.metric_thresholds) {
    flags.thresholds = {threshold.text};
    check(threshold, "--threshold", thresholds_in);
  }
}

Project checked(std::optional<ProjectFile> project) {
  if (!project) return nullptr;
  learn_secrets(project->build);
  check_as_flags(*project);
  return std::make_shared<const ProjectFile>(std::move(*project));
}

std::string percent_text(double share) {
  return fmt::format("{:g}%", 100 * share);
}

std::string loosening(const std::string& subject, double before, double after) {
  return fmt::format("The head loosens the threshold of {} from {} to {}.", subject,
                     percent_text(before), percent_text(after));
}

void note_case_thresholds(const ProjectFile& base, const ProjectFile& head,
                          const PairedPlans& plans, std::vector<std::string>& notes) {
  constexpr std::size_t most_named = 3;
  const auto threshold_in = [](const ProjectFile& project, const CasePlan& plan) {
    return plan.threshold.value_or(project.threshold_of(plan.id).value_or(policy::threshold));
  };
  std::map<std::string, double> before;
  for (const CasePlan& plan : plans.base) before[plan.id] = threshold_in(base, plan);
  std::map<std::pair<double, double>, std::vector<std::string>> loosened;
  for (const CasePlan& plan : plans.head) {
    const double after = threshold_in(head, plan);
    if (before.contains(plan.id) && after > before[plan.id])
      loosened[{before[plan.id], after}].push_back(plan.id);
  }
  for (auto& [change, ids] : loosened) {
    if (const std::size_t count = ids.size(); count > most_named) {
      ids.resize(most_named);
      ids.back() += fmt::format(" and {} more", count - most_named);
    }
    notes.push_back(loosening(join(ids, ", "), change.first, change.second));
  }
}

void note_metrics(const CompareOptions& base, const CompareOptions& head,
                  std::vector<std::string>& notes) {
  const auto gates = [](const CompareOptions& side, const Metric& metric) {
    return side.metric.name == metric.name ||
           std::ranges::count(side.others, metric.name, &Metric::name) > 0;
  };
  std::vector<Metric> gated = base.others;
  gated.push_back(base.metric);
  for (const Metric& metric : gated) {
    const auto threshold_in = [&](const CompareOptions& side) {
      const auto own = side.thresholds.find(metric.name);
      if (own != side.thresholds.end()) return own->second;
      return metric.is_memory() ? policy::memory_threshold : policy::threshold;
    };
    if (!gates(head, metric)) {
      if (base.names_metrics || metric.name != "gpu_memory")
        notes.push_back(fmt::format("The head no longer gates {}.", metric.words()));
    } else if (threshold_in(head) > threshold_in(base)) {
      notes.push_back(loosening(metric.words(), threshold_in(base), threshold_in(head)));
    }
  }
}

std::string what_it_runs(const CasePlan& plan) {
  std::vector<std::string> words;
  if (const auto* command = std::get_if<CommandWorkload>(&plan.workload)) words = command->argv;
  if (const auto* python = std::get_if<PythonWorkload>(&plan.workload))
    words = {python->setup, python->stmt};
  return replaced(join(words, " "), checkout_around(plan.cwd), "");
}

}  // namespace

Project users_project() {
  const std::optional<std::string> path = find_project_file();
  if (!path || is_same_file(*path, "/dev/stdout")) return nullptr;
  return checked(read_project(*path, read_users_file));
}

Project project_at(const Repository& repository, const std::string& commit) {
  const std::string root = repository.root() + "/";
  const std::string path = find_project_file().value_or(root + project_file_name);
  // A scenario may be in a submodule, or outside the repository.
  const auto read = [&](const std::string& file) {
    const auto text = file.starts_with(root) ? repository.file_at(commit, file.substr(root.size()))
                                             : std::nullopt;
    return text || file == path ? text : read_users_file(file);
  };
  return checked(read_project(path, read, " of " + repository.short_name(commit)));
}

Options with_project(Options options, Project project) {
  if (!project) return options;
  const bool has_own_metric = options.metric.has_value();
  if (!has_own_metric && project->metric) options.metric = project->metric->text;
  // The flag that names no metric sets the threshold of each that takes the common one.
  const bool has_common = thresholds_in(options).contains("");
  std::vector<std::string> thresholds;
  for (const Template& given : project->metric_thresholds) {
    const Metric metric(given.text.substr(0, given.text.rfind('=')));
    if (has_common && !metric.is_memory()) continue;
    if (!has_own_metric || std::ranges::count(named_in(options), metric.name, &Metric::name) > 0)
      thresholds.push_back(given.text);
  }
  options.thresholds.insert(options.thresholds.begin(), thresholds.begin(), thresholds.end());
  options.project = std::move(project);
  return options;
}

bool measures_the_project(const Options& options) {
  return !names_subject(options) && options.project && !options.project->scenarios.empty();
}

void ask_for_a_project(const std::string& other_ways) {
  throw InputError(fmt::format(
      R"(nothing to measure. Save a file like this as {} at your repository's root:

  {{
    "build": "make",
    "scenarios": [{{"name": "bench", "command": "./bench"}}]
  }}

{})",
      project_file_name, other_ways));
}

void add_project_thresholds(const Options& options, std::vector<CasePlan>& plans) {
  for (CasePlan& plan : plans) {
    if (options.project && !plan.threshold) plan.threshold = options.project->threshold_of(plan.id);
  }
}

std::vector<std::string> notes_on_changed_project(const Options& typed, const ProjectFile& base,
                                                  const ProjectFile& head,
                                                  const PairedPlans& plans) {
  std::vector<std::string> notes;
  note_case_thresholds(base, head, plans, notes);
  const auto compared_by = [&](const ProjectFile& project) {
    return compare_options(with_project(typed, std::make_shared<const ProjectFile>(project)));
  };
  note_metrics(compared_by(base), compared_by(head), notes);
  std::map<std::string, std::string> before;
  for (const CasePlan& plan : plans.base) before[plan.id] = what_it_runs(plan);
  for (const CasePlan& plan : plans.head) {
    if (!before.contains(plan.id) || before[plan.id] == what_it_runs(plan)) continue;
    notes.push_back(
        fmt::format("The head changes what {} runs, so the sides may do other work.", plan.id));
    break;
  }
  return notes;
}

}  // namespace slowdiff
