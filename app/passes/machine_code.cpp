#include "app/passes/machine_code.hpp"

#include <algorithm>
#include <array>

#include "app/suites/suite.hpp"
#include "probes/stacks/function_names.hpp"
#include "probes/stacks/program_image.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

using FilePair = std::array<std::string, 2>;

// The files that only one side ran, by their names, or else as the one that is left on each side.
std::vector<FilePair> own_files(const Profile& base, const Profile& head) {
  std::array<std::vector<std::string>, 2> left;
  std::ranges::set_difference(base.sampled_files, head.sampled_files, std::back_inserter(left[0]));
  std::ranges::set_difference(head.sampled_files, base.sampled_files, std::back_inserter(left[1]));
  std::vector<FilePair> pairs;
  std::erase_if(left[0], [&](const std::string& path) {
    const auto twin = std::ranges::find(left[1], file_name(path), file_name);
    if (twin == left[1].end()) return false;
    pairs.push_back({path, *twin});
    left[1].erase(twin);
    return true;
  });
  // A library in which little time is spent may be sampled on one side alone.
  for (auto& paths : left) {
    std::erase_if(paths,
                  [](auto& path) { return !path.starts_with('/') || contains(path, ".so"); });
  }
  if (left[0].size() != left[1].size() || left[0].size() > 1) return {};
  if (!left[0].empty()) pairs.push_back({left[0][0], left[1][0]});
  return pairs;
}

Argv words_of_command(const CasePlan& plan) {
  if (const Suite* suite = suite_of(plan)) return suite->command().inner;
  const auto* command = std::get_if<CommandWorkload>(&plan.workload);
  return command != nullptr ? command->argv : Argv();
}

// Other arguments, variables or data make the same instructions do other work.
bool are_run_alike(const CasePlan& base, const CasePlan& head, const SampledSources& sources,
                   const std::vector<FilePair>& files) {
  const auto is_same_word = [&](const std::string& one, const std::string& other) {
    return one == other || std::ranges::any_of(files, [&](const FilePair& pair) {
             return file_name(one) == file_name(pair[0]) && file_name(other) == file_name(pair[1]);
           });
  };
  const bool has_other_data = std::ranges::any_of(sources.files, [](const auto& file) {
    return !file->edits.empty() && file->statements.empty();
  });
  const Argv words = words_of_command(base);
  return !words.empty() && std::ranges::equal(words, words_of_command(head), is_same_word) &&
         base.env == head.env && base.before == head.before &&
         base.before_each == head.before_each && !has_other_data &&
         (base.cwd == head.cwd || sources.has_all_changes);
}

}  // namespace

void compare_machine_code(const CasePlan& base_plan, const CasePlan& head_plan, const Case& base,
                          Case& head) {
  if (!base.profile || !head.profile || !head.profile->python.empty()) return;
  const std::vector<FilePair> files = own_files(*base.profile, *head.profile);
  if (files.empty() || !are_run_alike(base_plan, head_plan, head.profile->sources, files)) return;
  MachineCodeDiff all;
  for (const FilePair& pair : files) {
    const std::optional<ProgramImage> before = read_image(pair[0]), after = read_image(pair[1]);
    if (!before || !after) return;
    const MachineCodeDiff diff = compare_images(*before, *after);
    for (const auto& [symbol, bytes] : diff.same) all.same[function_name(symbol)] = bytes;
    for (const std::string& symbol : diff.changed) all.changed.insert(function_name(symbol));
  }
  head.profile->machine_code = std::move(all);
}

}  // namespace slowdiff
