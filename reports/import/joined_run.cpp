#include "reports/import/joined_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "reports/import/importer.hpp"
#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

void add_once(std::vector<std::string>& list, const std::string& text) {
  if (std::ranges::count(list, text) == 0) list.push_back(text);
}

// A figure that a file keeps only as a summary becomes one sample of its process.
void turn_into_process(Case& measured) {
  if (measured.processes.size() > 1) return;
  std::vector<std::pair<Metric, double>> figures;
  for (const std::string& name : metrics_of(measured)) {
    if (samples_of(measured, name).empty()) {
      figures.emplace_back(name, estimate(measured, name)->median);
    }
  }
  measured.processes.resize(1);
  ProcessRun& process = measured.processes.front();
  for (const auto& [metric, value] : figures) {
    (metric.is_clock() ? process.*metric.traits.times
                       : process.counter_samples[metric.name]) = {value};
  }
}

Case joined_case(std::vector<Case>& repeats) {
  if (repeats.size() == 1) return std::move(repeats.front());
  for (const Status status : {Status::failed, Status::ok, Status::skipped}) {
    if (std::ranges::count(repeats, status, &Case::status) == 0) continue;
    std::erase_if(repeats, [&](const Case& one) { return one.status != status; });
    if (status != Status::ok || repeats.size() == 1) return std::move(repeats.front());
  }
  std::vector<ProcessRun> processes;
  std::map<std::string, std::vector<double>> counters, means;
  for (Case& repeat : repeats) {
    turn_into_process(repeat);
    if (!repeat.suspect.empty()) repeats.front().suspect = repeat.suspect;
    std::ranges::move(repeat.processes, std::back_inserter(processes));
    for (const auto& [name, value] : repeat.counters) counters[name].push_back(value);
    for (const auto& [name, summary] : repeat.summaries) {
      if (summary.mean) means[name].push_back(*summary.mean);
    }
  }
  Case joined = std::move(repeats.front());
  joined.processes = std::move(processes);
  for (const auto& [name, values] : counters) joined.counters[name] = median(values);
  // These still tell which of nvbench's times the samples are.
  for (auto& [name, summary] : joined.summaries) summary = {.mean = summary.median};
  for (const auto& [name, values] : means) joined.summaries[name].mean = median(values);
  joined.seconds = estimate(joined, "wall");
  return joined;
}

std::vector<Case> joined_cases(std::vector<Report>& parts) {
  std::map<std::vector<std::string>, std::size_t> places;
  std::vector<std::vector<Case>> repeats;
  for (Report& part : parts) {
    for (Case& measured : part.cases) {
      std::vector<std::string> key{measured.id, part.source};
      for (const auto& [name, value] : measured.params) key.push_back(name + "=" + value.text);
      const auto [place, is_new] = places.try_emplace(std::move(key), repeats.size());
      if (is_new) repeats.emplace_back();
      repeats[place->second].push_back(std::move(measured));
    }
  }
  std::vector<Case> cases;
  for (std::vector<Case>& same : repeats) cases.push_back(joined_case(same));
  make_ids_unique(cases);
  return cases;
}

void join_environments(const std::vector<Report>& parts, Report& joined) {
  std::map<std::string, std::set<std::string>> values;
  for (const Report& part : parts) {
    for (const auto& [key, value] : part.environment) values[key].insert(value);
  }
  std::vector<std::string> differing;
  for (const auto& [key, seen] : values) {
    if (seen.size() > 1 && describes_one_run(key)) continue;
    joined.environment[key] = join({seen.begin(), seen.end()}, " | ");
    if (seen.size() > 1) differing.push_back(key);
  }
  if (differing.empty()) return;
  joined.notes.push_back(fmt::format(
      "The files differ in {}, so their times may not be comparable.", join(differing, ", ")));
}

void note_missing_shards(const std::vector<Report>& parts, Report& joined) {
  std::map<std::pair<std::string, int>, std::set<int>> suites;
  for (const Report& part : parts) {
    for (const Shard& shard : part.shards) suites[{shard.suite, shard.count}].insert(shard.index);
  }
  for (const auto& [suite, indices] : suites) {
    if (std::ssize(indices) >= suite.second) continue;
    joined.partial = true;
    joined.notes.push_back(
        fmt::format("The folder holds only {} of {} shards.", indices.size(), suite.second));
  }
}

}  // namespace

Report joined_run(std::vector<Report> parts) {
  if (parts.size() == 1) return std::move(parts.front());
  Report joined;
  std::set<std::string> sources;
  for (const Report& part : parts) {
    sources.insert(part.source);
    joined.partial = joined.partial || part.partial;
    for (const std::string& note : part.notes) add_once(joined.notes, note);
  }
  joined.source = join({sources.begin(), sources.end()}, " and ");
  join_environments(parts, joined);
  note_missing_shards(parts, joined);
  joined.cases = joined_cases(parts);
  return joined;
}

}  // namespace slowdiff
