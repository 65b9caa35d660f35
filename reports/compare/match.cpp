#include "reports/compare/match.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "reports/model/tools.hpp"

namespace slowdiff {
namespace {

using Cases = std::vector<const Case*>;
using Keys = std::vector<std::string>;
using Partners = std::unordered_map<const Case*, const Case*>;
// By scenario, then by which parameters they have.
using Groups = std::map<std::string, std::map<Keys, Cases>>;

Groups group_unmatched(const Report& report, const Partners& partners) {
  Groups groups;
  for (const Case& measured : report.cases) {
    if (partners.contains(&measured)) continue;
    Keys keys;
    for (const auto& [key, param] : measured.params) keys.push_back(key);
    groups[measured.scenario][keys].push_back(&measured);
  }
  return groups;
}

Keys values_at(const Case& measured, const Keys& keys) {
  Keys values;
  for (const std::string& key : keys) values.push_back(measured.params.at(key).text);
  return values;
}

// How many cases of the other side each case fits, and one of them.
using Candidates = std::unordered_map<const Case*, std::pair<std::size_t, const Case*>>;

void add_candidates(const Cases& bases, const Cases& heads, const Keys& shared, Candidates& found) {
  std::map<Keys, std::pair<Cases, Cases>> alike;
  for (const Case* base : bases) alike[values_at(*base, shared)].first.push_back(base);
  for (const Case* head : heads) alike[values_at(*head, shared)].second.push_back(head);
  const auto offer = [&](const Cases& own, const Cases& others) {
    if (others.empty()) return;
    for (const Case* measured : own) {
      found[measured] = {found[measured].first + others.size(), others.front()};
    }
  };
  for (const auto& [values, sides] : alike) {
    offer(sides.first, sides.second);
    offer(sides.second, sides.first);
  }
}

void match_by_params(const Report& base, const Report& head, Partners& partners) {
  const Groups base_groups = group_unmatched(base, partners);
  Groups head_groups = group_unmatched(head, partners);
  Candidates candidates;
  for (const auto& [scenario, base_group] : base_groups) {
    for (const auto& [base_keys, bases] : base_group) {
      for (const auto& [head_keys, heads] : head_groups[scenario]) {
        Keys shared;
        std::set_intersection(base_keys.begin(), base_keys.end(), head_keys.begin(),
                              head_keys.end(), std::back_inserter(shared));
        // Imported cases may keep their arguments in their ids alone.
        const bool ids_say_more =
            shared.empty() && bases.front()->id != scenario && heads.front()->id != scenario;
        if (!ids_say_more) add_candidates(bases, heads, shared, candidates);
      }
    }
  }
  for (const auto& [measured, fit] : candidates) {
    if (fit.first == 1 && candidates.at(fit.second).first == 1) partners[measured] = fit.second;
  }
}

// A kernel that each side has once more was given another grid or block.
void match_last_launches(const Report& base, const Report& head, Partners& partners) {
  Groups heads = group_unmatched(head, partners);
  for (const auto& [scenario, by_keys] : group_unmatched(base, partners)) {
    for (const auto& [keys, bases] : by_keys) {
      const Cases& others = heads[scenario][keys];
      if (bases.size() != 1 || others.size() != 1) continue;
      partners[bases[0]] = others[0];
      partners[others[0]] = bases[0];
    }
  }
}

template <typename Map, typename Text>
std::vector<Change> changes_between(const Map& base, const Map& head, Text text_of) {
  std::vector<Change> changes;
  if (base == head) return changes;
  std::map<std::string, Change> all;
  for (const auto& [key, value] : base) all[key].base = text_of(value);
  for (const auto& [key, value] : head) all[key].head = text_of(value);
  for (const auto& [key, change] : all) {
    if (change.base != change.head) changes.push_back({key, change.base, change.head});
  }
  return changes;
}

}  // namespace

std::vector<Match> match_cases(const Report& base, const Report& head) {
  if (base.cases.size() == 1 && head.cases.size() == 1 &&
      !(base.cases[0].named_by_harness && head.cases[0].named_by_harness)) {
    return {{base.cases.data(), head.cases.data()}};
  }
  std::unordered_map<std::string_view, const Case*> base_by_id;
  for (const Case& measured : base.cases) base_by_id.emplace(measured.id, &measured);
  Partners partners;
  for (const Case& measured : head.cases) {
    if (const auto found = base_by_id.extract(measured.id)) {
      partners[&measured] = found.mapped();
      partners[found.mapped()] = &measured;
    }
  }
  match_by_params(base, head, partners);
  if (tool_of(head).times_each_launch) match_last_launches(base, head, partners);

  std::vector<Match> matches;
  for (const Case& measured : head.cases) matches.push_back({partners[&measured], &measured});
  for (const Case& measured : base.cases) {
    if (!partners.contains(&measured)) matches.push_back({&measured, nullptr});
  }
  return matches;
}

std::vector<Change> changed_params(const Params& base, const Params& head) {
  return changes_between(base, head, [](const Param& param) { return param.text; });
}

std::vector<Change> changed_environment(const Environment& base, const Environment& head) {
  auto changes = changes_between(base, head, [](const std::string& value) { return value; });
  std::erase_if(changes, [](const Change& change) { return describes_one_run(change.key); });
  return changes;
}

std::vector<Change> changed_packages(const Case& base, const Case& head) {
  const auto knows = [](const Case& side) {
    return side.profile && !side.profile->packages.empty();
  };
  if (!knows(base) || !knows(head)) return {};
  return changed_environment(base.profile->packages, head.profile->packages);
}

}  // namespace slowdiff
