#include "reports/compare/merge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <unordered_map>

#include "reports/compare/shard_check.hpp"
#include "reports/compare/verdict.hpp"
#include "reports/findings/report/report_findings.hpp"
#include "support/error.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

template <class Content>
struct Part {
  std::string file;
  Content content;
};

template <class Content>
std::vector<Part<Content>> parts_of(std::vector<MergeInput>& inputs, const char* kind) {
  std::vector<Part<Content>> parts;
  for (MergeInput& input : inputs) {
    auto* content = std::get_if<Content>(&input.document);
    if (!content) {
      throw InputError(fmt::format("{} is a {} but {} is not; merge reports, or diffs, not both",
                                   inputs.front().file, kind, input.file));
    }
    parts.push_back({input.file, std::move(*content)});
  }
  return parts;
}

bool is_whole(const std::vector<Shard>& shards) {
  return shards.empty() || shards.size() == static_cast<std::size_t>(shards.front().count);
}

// Whole runs become the shards of the result, so that it keeps their environments too.
template <class Content>
void number_whole_runs(std::vector<Part<Content>>& parts) {
  int count = 0;
  for (auto& part : parts) {
    if (part.content.shards.empty()) part.content.shards.emplace_back();
    for (Shard& shard : part.content.shards) shard.index = ++count;
  }
  for (auto& part : parts) {
    for (Shard& shard : part.content.shards) shard.count = count;
  }
}

// Returns whether the parts are the shards of one suite.
template <class Content>
bool check_shards(std::vector<Part<Content>>& parts) {
  const auto shard = std::find_if(parts.begin(), parts.end(),
                                  [](const auto& part) { return !is_whole(part.content.shards); });
  if (shard == parts.end()) {
    number_whole_runs(parts);
    return false;
  }
  ShardCheck check(shard->content.shards.front(), shard->file);
  for (const auto& part : parts) check.add(part.content.shards, part.file);
  check.refuse_missing();
  std::sort(parts.begin(), parts.end(), [](const auto& a, const auto& b) {
    return a.content.shards.front().index < b.content.shards.front().index;
  });
  return true;
}

// Moves over what reports and diffs both have.
template <class Content>
void gather(std::vector<Part<Content>>& parts, bool is_sharded, Content& merged) {
  std::unordered_map<std::string, const std::string*> owners;
  std::set<std::string> notes;
  for (auto& [file, content] : parts) {
    for (auto& each : content.cases) {
      if (const auto [owner, is_new] = owners.emplace(each.id, &file); !is_new) {
        throw InputError(fmt::format(
            "the case \"{}\" is given twice, in {} and {}; to compare runs, use diff or history",
            each.id, *owner->second, file));
      }
      merged.cases.push_back(std::move(each));
    }
    for (Shard& shard : content.shards) {
      if constexpr (std::is_same_v<Content, Report>) {
        if (shard.environment.empty()) shard.environment = content.environment;
      }
      merged.shards.push_back(std::move(shard));
    }
    for (const std::string& note : content.notes) {
      if (notes.insert(note).second) merged.notes.push_back(note);
    }
    merged.partial = merged.partial || content.partial;
  }
  // Sharding scatters a sweep; this puts n=30 before n=600 again.
  if (!is_sharded) return;
  std::sort(merged.cases.begin(), merged.cases.end(), [](const auto& a, const auto& b) {
    return strverscmp(a.id.c_str(), b.id.c_str()) < 0;
  });
}

std::string either_of(const std::set<std::string>& values) {
  std::string joined;
  for (const std::string& value : values) joined += (joined.empty() ? "" : " | ") + value;
  return joined;
}

void merge_environments(Report& merged) {
  std::map<std::string, std::set<std::string>> values;
  for (const Shard& shard : merged.shards) {
    for (const auto& [key, value] : shard.environment) values[key].insert(value);
  }
  std::string differing;
  for (const auto& [key, seen] : values) {
    if (seen.size() > 1 && describes_one_run(key)) continue;
    merged.environment[key] = either_of(seen);
    if (seen.size() > 1) differing += (differing.empty() ? "" : ", ") + key;
  }
  if (differing.empty()) return;
  merged.notes.push_back(fmt::format(
      "The shards differ in {}, so their times may not be comparable with each other.", differing));
}

Report merge_reports(std::vector<Part<Report>> parts) {
  Report merged{.source = parts.front().content.source};
  for (const auto& [file, report] : parts) {
    // Any imported part makes the whole imported, whose intervals are the wider.
    if (merged.source == Report().source) merged.source = report.source;
  }
  gather(parts, check_shards(parts), merged);
  merge_environments(merged);
  merged.findings = report_findings(merged);
  return merged;
}

bool failed_to_build(const Diff& diff) {
  return diff.cases.size() == 1 && diff.cases.front().id == build_case_id &&
         diff.cases.front().verdict == Verdict::failed;
}

// Every shard builds the same commits, so the first failure speaks for all.
std::optional<CaseDiff> take_build_failures(std::vector<Part<Diff>>& parts,
                                            std::vector<std::string>& notes) {
  std::optional<CaseDiff> first;
  std::vector<std::string> files;
  for (auto& [file, diff] : parts) {
    if (!failed_to_build(diff)) continue;
    if (!first) first = std::move(diff.cases.front());
    diff.cases.clear();
    files.push_back(file);
  }
  if (first && files.size() < parts.size()) {
    notes.push_back(fmt::format("The build failed only in {}.", join(files, ", ")));
  }
  return first;
}

// `ab` names its sides by their commits, settings or commands, also in shards without `settings`.
// `diff` names them by their files, which differ from shard to shard.
void refuse_other_sides(const std::vector<Part<Diff>>& parts) {
  const auto sides_of = [](const Diff& diff) {
    return diff.base_name + " against " + diff.head_name;
  };
  const auto was_paired = [](const CaseDiff& compared) { return compared.pairs.has_value(); };
  const Part<Diff>* first = nullptr;
  for (const Part<Diff>& part : parts) {
    if (std::ranges::none_of(part.content.cases, was_paired)) continue;
    if (first == nullptr) first = &part;
    if (sides_of(part.content) == sides_of(first->content)) continue;
    throw InputError(
        fmt::format("{} compares {}, but {} compares {}; give every shard the same commits, "
                    "commands, --base and --head",
                    first->file, sides_of(first->content), part.file, sides_of(part.content)));
  }
}

Diff merge_diffs(std::vector<Part<Diff>> parts) {
  const bool is_sharded = check_shards(parts);
  if (is_sharded) refuse_other_sides(parts);
  // An empty shard has only the default threshold.
  const auto most_cases = [](const auto& a, const auto& b) {
    return a.content.cases.size() < b.content.cases.size();
  };
  const auto& [model_file, model] = *std::max_element(parts.begin(), parts.end(), most_cases);
  Diff merged{.threshold = model.threshold, .metric = model.metric};
  std::set<std::string> base_names, head_names;
  std::set<std::tuple<std::string, std::optional<std::string>, std::optional<std::string>>> changes;
  for (const auto& [file, diff] : parts) {
    if (diff.metric.name != merged.metric.name) {
      throw InputError(fmt::format("{} compares {} but {} compares {}; give both the same --metric",
                                   model_file, merged.metric.name, file, diff.metric.name));
    }
    if (diff.metric.lower_is_better != merged.metric.lower_is_better) {
      throw InputError(fmt::format("{} and {} differ in which way {} is better; give both --better",
                                   model_file, file, diff.metric.name));
    }
    base_names.insert(diff.base_name);
    head_names.insert(diff.head_name);
    for (const Change& change : diff.environment)
      changes.emplace(change.key, change.base, change.head);
  }
  merged.base_name = base_names.size() == 1 ? *base_names.begin() : "base";
  merged.head_name = head_names.size() == 1 ? *head_names.begin() : "head";
  for (const auto& [key, base, head] : changes) merged.environment.push_back({key, base, head});
  const std::optional<CaseDiff> build_failure = take_build_failures(parts, merged.notes);
  gather(parts, is_sharded, merged);
  if (build_failure) merged.cases.insert(merged.cases.begin(), *build_failure);
  merged.verdict = overall_verdict(merged.cases);
  return merged;
}

}  // namespace

Document merge_documents(std::vector<MergeInput> inputs) {
  const MergeInput& first = inputs.front();
  if (std::holds_alternative<Report>(first.document)) {
    return merge_reports(parts_of<Report>(inputs, "report"));
  }
  if (std::holds_alternative<Diff>(first.document)) {
    return merge_diffs(parts_of<Diff>(inputs, "diff"));
  }
  throw InputError(first.file + ": is neither a report nor a diff, so it cannot be merged");
}

}  // namespace slowdiff
