#include "reports/findings/causes/matching_names.hpp"

#include <algorithm>

#include "support/strings.hpp"

namespace slowdiff {
namespace {

std::string without_brackets(const std::string& name) {
  std::string plain;
  int depth = 0;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (depth == 0 && plain.ends_with("operator")) return plain + name.substr(i);
    if (i > 0 && (name[i] == '<' || name.compare(i, 5, "[abi:") == 0)) {
      ++depth;
    } else if (depth == 0) {
      plain += name[i];
    } else if (name[i] == '>' || name[i] == ']') {
      --depth;
    }
  }
  return plain;
}

// "icu" for "icu_72", and nothing for "v8", "__1", "_V2", "lts_20230125" or "json_abi_v3_11_2".
std::string without_version(std::string_view scope) {
  const std::string_view stem = scope.substr(0, scope.find_last_not_of("0123456789_") + 1);
  if (stem.size() == scope.size() || scope.back() == '_') return std::string(scope);
  const bool is_only_version = stem.empty() || stem == "v" || stem == "V" || stem == "_V" ||
                               stem == "lts" || stem == "__cxx" || stem.ends_with("_v");
  if (is_only_version) return "";
  return std::string(scope[stem.size()] == '_' ? stem : scope);
}

}  // namespace

std::string versionless(const std::string& name) {
  const std::string plain = without_brackets(name);
  const std::vector<std::string_view> parts = split_nonempty(plain, ':');
  std::vector<std::string> kept;
  for (std::size_t i = 0; i + 1 < parts.size(); ++i) kept.push_back(without_version(parts[i]));
  if (!parts.empty()) kept.emplace_back(parts.back());
  return join(kept, "::");
}

std::map<std::string, std::string> matching_names(const std::vector<SampledStack>& base,
                                                  const std::vector<SampledStack>& head) {
  const auto seconds_by_name = [](const std::vector<SampledStack>& stacks) {
    std::map<std::string, double> seconds;
    for (const SampledStack& stack : stacks) {
      for (const std::string& frame : stack.frames) seconds[frame] += stack.seconds;
    }
    return seconds;
  };
  const auto in_base = seconds_by_name(base), in_head = seconds_by_name(head);
  std::map<std::string, std::string> heaviest_new, matches;
  for (const auto& [name, seconds] : in_head) {
    if (in_base.contains(name)) continue;
    std::string& heaviest = heaviest_new[versionless(name)];
    if (heaviest.empty() || seconds > in_head.at(heaviest)) heaviest = name;
  }
  for (const auto& [name, seconds] : in_base) {
    const auto match = heaviest_new.find(versionless(name));
    if (!in_head.contains(name) && match != heaviest_new.end()) matches[name] = match->second;
  }
  return matches;
}

}  // namespace slowdiff
