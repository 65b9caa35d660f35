#include "reports/model/masked_ids.hpp"

#include <algorithm>
#include <map>

#include "reports/model/masking.hpp"
#include "support/secret_names.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

std::size_t find_mask(std::string_view id) {
  std::size_t at = id.find("***");
  while (at != npos && !is_mask(id.substr(at, mask_size))) at = id.find("***", at + 1);
  return at;
}

bool has_mask(std::string_view id) {
  return find_mask(id) != npos;
}

bool may_be_hidden(std::string_view value) {
  constexpr std::size_t shortest = 6;
  return is_mask(value) ||
         (value.size() >= shortest && !contains(value, " ") && could_be_secret(value));
}

// Whether `id` is `masked`, with a secret or another mask for each of its masks.
bool fills(std::string_view id, std::string_view masked) {
  for (std::size_t at = find_mask(masked); at != npos;) {
    if (!id.starts_with(masked.substr(0, at))) return false;
    id.remove_prefix(at);
    masked.remove_prefix(at + mask_size);
    at = find_mask(masked);
    const std::size_t end = at == npos ? id.rfind(masked) : id.find(masked.substr(0, at), 1);
    if (end == npos || !may_be_hidden(id.substr(0, end))) return false;
    id.remove_prefix(end);
  }
  return id == masked;
}

// Older reports do not say that a harness named a case, so its id is masked as a command's is.
std::string id_as_a_command(const Case& measured) {
  return NameMasker{known_secrets(), false, {}}.id(measured.id, measured.scenario, measured.params);
}

std::vector<SameCase> lone_fits(const std::set<std::string_view>& earlier_ids,
                                const std::vector<Case>& later,
                                const std::vector<std::size_t>& unmatched) {
  std::vector<std::string_view> masked_ids;
  std::ranges::copy_if(earlier_ids, std::back_inserter(masked_ids), has_mask);
  std::vector<SameCase> fits;
  std::map<std::string_view, int> uses;
  for (const std::size_t index : unmatched) {
    const std::string& id = later[index].id;
    const auto add = [&](std::string_view earlier, std::string_view shown) {
      fits.push_back({std::string(earlier), index, std::string(shown)});
      ++uses[earlier];
      ++uses[id];
    };
    const bool is_masked = has_mask(id);
    if (is_masked) {
      for (const std::string_view earlier : earlier_ids) {
        if (fills(earlier, id)) add(earlier, id);
      }
    }
    if (later[index].named_by_harness) continue;
    for (const std::string_view earlier : masked_ids) {
      if (fills(id, earlier) && !(is_masked && fills(earlier, id))) add(earlier, earlier);
    }
  }
  std::erase_if(fits, [&](const SameCase& fit) {
    return uses.at(fit.earlier_id) > 1 || uses.at(later[fit.later_index].id) > 1;
  });
  return fits;
}

// A value that the two sides mask differently has not changed.
void match_params(Case& base, Case& head) {
  for (auto& [key, old] : base.params) {
    const auto found = head.params.find(key);
    if (found == head.params.end()) continue;
    Param& now = found->second;
    if (is_mask(now.text)) {
      if (!is_mask(old.text) || contains(head.id, now.text)) old = now;
    } else if (is_mask(old.text)) {
      if (head.named_by_harness && mask_of(key, now.text) == old.text) old = now;
      now = old;
    }
  }
}

void match_versions(Environment& base, const Environment& head) {
  for (auto& [key, value] : base) {
    const auto other = head.find(key);
    if (is_mask(value) && names_software(key) && other != head.end() &&
        mask_of(key, other->second) == value) {
      value = other->second;
    }
  }
}

// Only a scenario shows that a parameter fills a secret variable, so `report` may not know it.
void mask_params_like(const Report& other, Report& report) {
  std::map<std::string, SecretKeys> by_scenario;
  for (const Case& measured : other.cases) {
    for (const auto& [key, param] : measured.params) {
      if (is_mask(param.text)) by_scenario[measured.scenario].insert(key);
    }
  }
  if (by_scenario.empty()) return;
  std::set<std::string_view> other_ids;
  for (const Case& measured : other.cases) other_ids.insert(measured.id);
  for (Case& measured : report.cases) {
    const auto keys = by_scenario.find(measured.scenario);
    if (keys == by_scenario.end() || measured.named_by_harness || other_ids.contains(measured.id)) {
      continue;
    }
    const NameMasker names{known_secrets(), false, keys->second};
    measured.id = names.id(measured.id, measured.scenario, measured.params);
    measured.params = names.params(std::move(measured.params));
  }
}

void match_ids(Report& earlier, Report& later) {
  std::map<std::string, Case*> by_id;
  for (Case& measured : earlier.cases) by_id.emplace(measured.id, &measured);
  std::set<std::string_view> ids;
  for (const auto& [id, measured] : by_id) ids.insert(id);
  for (const SameCase& same : same_but_for_masks(std::move(ids), later.cases)) {
    Case& one = *by_id.at(same.earlier_id);
    Case& other = later.cases[same.later_index];
    Case& renamed = same.id == other.id ? one : other;
    const Case& kept = same.id == other.id ? other : one;
    renamed.id = kept.id;
    renamed.scenario = kept.scenario;
    renamed.named_by_harness = kept.named_by_harness;
  }
}

bool holds_masks(const Report& report) {
  return std::ranges::any_of(report.cases, [](const Case& measured) {
    const auto is_masked = [](const auto& param) { return is_mask(param.second.text); };
    return has_mask(measured.id) || std::ranges::any_of(measured.params, is_masked);
  });
}

}  // namespace

std::vector<SameCase> same_but_for_masks(std::set<std::string_view> earlier_ids,
                                         const std::vector<Case>& later) {
  std::vector<std::size_t> unmatched;
  for (std::size_t index = 0; index < later.size(); ++index) {
    if (earlier_ids.erase(later[index].id) == 0) unmatched.push_back(index);
  }
  std::vector<SameCase> same;
  if (std::ranges::any_of(earlier_ids, has_mask)) {
    std::erase_if(unmatched, [&](std::size_t index) {
      if (!later[index].named_by_harness) return false;
      std::string earlier = id_as_a_command(later[index]);
      if (earlier_ids.erase(earlier) == 0) return false;
      same.push_back({std::move(earlier), index, later[index].id});
      return true;
    });
  }
  std::ranges::move(lone_fits(earlier_ids, later, unmatched), std::back_inserter(same));
  return same;
}

void match_masks(Report& base, Report& head) {
  match_versions(base.environment, head.environment);
  if (!holds_masks(base) && !holds_masks(head)) return;
  mask_params_like(head, base);
  mask_params_like(base, head);

  const auto has_harness_names = [](const Report& report) {
    return std::ranges::any_of(report.cases, &Case::named_by_harness);
  };
  const bool is_head_older = has_harness_names(base) && !has_harness_names(head);
  is_head_older ? match_ids(head, base) : match_ids(base, head);
  std::map<std::string_view, Case*> in_base;
  for (Case& measured : base.cases) in_base.emplace(measured.id, &measured);
  for (Case& measured : head.cases) {
    const auto found = in_base.find(measured.id);
    if (found == in_base.end()) continue;
    match_params(*found->second, measured);
    match_versions(found->second->environment, measured.environment);
  }
}

}  // namespace slowdiff
