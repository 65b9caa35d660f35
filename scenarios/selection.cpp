#include "scenarios/selection.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <charconv>

#include "reports/model/masking.hpp"
#include "support/error.hpp"
#include "support/log_commands.hpp"

namespace slowdiff {
namespace {

constexpr int most_shards = 10'000;

// FNV-1a, then mixed. Unlike std::hash it is the same on every machine of a cluster.
std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char letter : text) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
  hash = (hash ^ (hash >> 32)) * 0x9e3779b97f4a7c15;
  return hash ^ (hash >> 32);
}

NameMasker masker_of(const CasePlan& plan) {
  return {known_secrets(), std::holds_alternative<BenchmarkWorkload>(plan.workload),
          plan.secret_keys};
}

std::string shown_id(const CasePlan& plan) {
  return masker_of(plan).id(plan.id, plan.scenario, plan.params);
}

bool suits_device(const CasePlan& plan, const std::string& device) {
  const auto found = plan.params.find("device");
  if (found == plan.params.end()) {
    return device == "cpu" || !std::holds_alternative<KernelWorkload>(plan.workload);
  }
  const std::string& own = found->second.text;
  if (own == "gpu" || own.starts_with("cuda")) return device == "gpu";
  return own != "cpu" || device == "cpu";
}

void keep_device(std::vector<CasePlan>& cases, const std::string& device) {
  if (device == "all") return;
  if (device != "cpu" && device != "gpu") {
    throw InputError(fmt::format("--device must be cpu, gpu or all, not \"{}\"", device));
  }
  std::erase_if(cases, [&](const CasePlan& plan) { return !suits_device(plan, device); });
  if (cases.empty()) {
    throw InputError(
        fmt::format("--device {}: none of the chosen cases runs there; leave it out, "
                    "or see them with `slowdiff list`",
                    device));
  }
}

void keep_matches(std::vector<CasePlan>& cases, const std::vector<std::string>& filters) {
  const auto misses = [&](const CasePlan& plan) {
    return !matches_filters(plan.id, filters) && !matches_filters(shown_id(plan), filters);
  };
  if (!cases.empty() && std::all_of(cases.begin(), cases.end(), misses)) {
    const std::string wider = "*" + filters[0] + "*";
    const bool wider_helps = std::any_of(cases.begin(), cases.end(), [&](const CasePlan& plan) {
      return matches_filters(plan.id, {wider});
    });
    throw InputError(fmt::format(
        "--filter '{}' matches no case; {}", filters[0],
        wider_helps ? fmt::format("a glob must match a whole id, so did you mean '{}'?", wider)
                    : fmt::format("ids look like \"{}\", and `slowdiff list` shows them all",
                                  shown_id(cases[0]))));
  }
  std::erase_if(cases, misses);
}

std::set<std::string> ids_of(const std::vector<CasePlan>& cases) {
  std::set<std::string> ids;
  for (const CasePlan& plan : cases) ids.insert(plan.id);
  return ids;
}

int whole_number(std::string_view text) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? number : 0;
}

// Each case goes to the shard that its id hashes to, or the next one with room. So sizes differ by
// one at most, the order of scenarios is irrelevant, and adding a case moves few others.
void keep_shard(std::vector<CasePlan>& cases, Shard& shard) {
  std::vector<std::pair<std::uint64_t, std::size_t>> order;
  for (std::size_t i = 0; i < cases.size(); ++i) order.emplace_back(stable_hash(cases[i].id), i);
  std::sort(order.begin(), order.end());

  const auto count = static_cast<std::size_t>(shard.count);
  std::vector<std::size_t> room(count, cases.size() / count);
  for (std::size_t i = 0; i < cases.size() % count; ++i) ++room[i];
  std::vector<bool> ours(cases.size());
  std::uint64_t suite = 0;
  for (const auto& [hash, position] : order) {
    std::size_t chosen = hash % count;
    while (room[chosen] == 0) chosen = (chosen + 1) % count;
    --room[chosen];
    ours[position] = chosen + 1 == static_cast<std::size_t>(shard.index);
    suite += stable_hash(shown_id(cases[position]));  // this one is published
  }
  shard.suite = fmt::format("{:016x}", suite);

  std::vector<CasePlan> kept;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (ours[i]) kept.push_back(std::move(cases[i]));
  }
  cases = std::move(kept);
}

}  // namespace

Shard parse_shard(std::string_view text) {
  const std::size_t slash = text.find('/');
  Shard shard{.index = whole_number(text.substr(0, slash)),
              .count = slash == text.npos ? 0 : whole_number(text.substr(slash + 1))};
  if (shard.index < 1 || shard.index > shard.count || shard.count > most_shards) {
    throw InputError(
        fmt::format("--shard must be I/N, such as 2/4, with I from 1 to N and N up "
                    "to {}, not \"{}\"",
                    most_shards, text));
  }
  return shard;
}

bool matches_filters(const std::string& id, const std::vector<std::string>& filters) {
  // An id may hold brackets or backslashes, and pasting it must still choose it.
  return filters.empty() || std::any_of(filters.begin(), filters.end(), [&](const auto& glob) {
           return glob == id || glob == without_log_commands(id) ||
                  known_secrets().masked(glob, Secrets::Kind::id) == id ||
                  fnmatch(glob.c_str(), id.c_str(), 0) == 0;
         });
}

std::string shown_scenario(const CasePlan& plan) {
  return masker_of(plan).name(plan.scenario);
}

Params shown_params(const CasePlan& plan) {
  return masker_of(plan).params(plan.params);
}

SelectedCases select_cases(std::vector<CasePlan> cases, const Selection& selection) {
  std::vector<CasePlan> none;
  const std::optional<Shard> shard = select_alike(none, cases, selection);
  return {std::move(cases), shard};
}

std::optional<Shard> select_alike(std::vector<CasePlan>& base, std::vector<CasePlan>& head,
                                  const Selection& selection) {
  std::optional<Shard> shard;
  if (selection.shard) shard = parse_shard(*selection.shard);
  const std::set<std::string> of_head = ids_of(head);
  std::ranges::copy_if(base, std::back_inserter(head),
                       [&](const CasePlan& plan) { return !of_head.contains(plan.id); });
  keep_matches(head, selection.filters);
  keep_device(head, selection.device);
  if (shard) keep_shard(head, *shard);

  const std::set<std::string> ids = ids_of(head);
  std::erase_if(base, [&](const CasePlan& plan) { return !ids.contains(plan.id); });
  std::erase_if(head, [&](const CasePlan& plan) { return !of_head.contains(plan.id); });
  for (auto* side : {&base, &head}) {
    for (CasePlan& plan : *side) {
      plan.id = shown_id(plan);
      if (masker_of(plan).named_by_harness) known_secrets().learn_harmless(plan.id);
    }
  }
  return shard;
}

}  // namespace slowdiff
