// Rivals are sweeps that differ in one other parameter, and in any that go with it: a GPU has
// methods of its own, yet it competes with the CPU.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "reports/findings/report/sweeps.hpp"

namespace slowdiff {
namespace {

constexpr double least_lead = 1.1;   // cases run at different times differ by less
constexpr double least_swing = 1.5;  // of their ratio; with less, the choice hardly matters
// A lead that changes more often than this is noise.
constexpr std::size_t most_changes = 2;
// Pairs grow with the square of this.
constexpr std::size_t most_rivals = 6;

using Sweeps = std::vector<const Sweep*>;

// `variant`, and each text parameter whose value always comes with the same value of it.
std::vector<std::string> tied_to(const std::string& variant, const Sweeps& sweeps) {
  std::map<std::pair<std::string_view, std::string_view>, std::string_view> variant_with;
  std::map<std::string, bool> is_tied;
  for (const Sweep* sweep : sweeps) {
    const Params& params = sweep->first_case().params;
    const auto own = params.find(variant);
    if (own == params.end()) continue;
    for (const auto& [name, param] : params) {
      const auto entry = variant_with.try_emplace({name, param.text}, own->second.text).first;
      is_tied.try_emplace(name, true).first->second &=
          !param.number && entry->second == own->second.text;
    }
  }
  std::vector<std::string> names{variant};
  for (const auto& [name, tied] : is_tied) {
    if (tied) names.push_back(name);
  }
  return names;
}

// Keeps those that come nearest to being the fastest anywhere.
void keep_contenders(Sweeps& rivals) {
  if (rivals.size() <= most_rivals) return;
  std::map<double, double> fastest;
  for (const Sweep* sweep : rivals) {
    for (const SweepPoint& point : sweep->points) {
      double& seconds = fastest.try_emplace(point.value, point.seconds).first->second;
      seconds = std::min(seconds, point.seconds);
    }
  }
  std::map<const Sweep*, double> gaps;
  for (const Sweep* sweep : rivals) {
    double& gap = gaps[sweep] = INFINITY;
    for (const SweepPoint& point : sweep->points) {
      gap = std::min(gap, point.seconds / fastest[point.value]);
    }
  }
  std::ranges::stable_sort(rivals, {}, [&](const Sweep* sweep) { return gaps[sweep]; });
  rivals.resize(most_rivals);
}

// A value at which one of two rivals is clearly ahead.
struct Lead {
  const Sweep* sweep;
  const SweepPoint *ahead, *behind;

  double ratio() const { return behind->seconds / ahead->seconds; }
};

std::vector<Lead> clear_leads(const Sweep& left, const Sweep& right) {
  std::vector<Lead> leads;
  auto other = right.points.begin();
  for (const SweepPoint& point : left.points) {
    while (other != right.points.end() && other->value < point.value) ++other;
    if (other == right.points.end() || other->value != point.value) continue;
    const Lead lead = point.seconds < other->seconds ? Lead{&left, &point, &*other}
                                                     : Lead{&right, &*other, &point};
    if (lead.ratio() >= least_lead && lead.ahead->interval.high < lead.behind->interval.low) {
      leads.push_back(lead);
    }
  }
  return leads;
}

std::vector<std::string> without(std::vector<std::string> settings,
                                 const std::vector<std::string>& others) {
  std::erase_if(settings, [&](const auto& one) { return std::ranges::binary_search(others, one); });
  return settings;
}

// Where the two curves meet, if they are straight on log-log axes.
double meeting_value(const Lead& before, const Lead& after) {
  const double from = before.ahead->value, to = after.ahead->value;
  const double share = std::log(before.ratio()) / std::log(before.ratio() * after.ratio());
  return from > 0 ? from * std::pow(to / from, share) : from + (to - from) * share;
}

Finding describe(const Lead& before, const Lead& after) {
  const Case &winner = *after.ahead->measured, &loser = *after.behind->measured;
  const auto own = without(after.sweep->settings, before.sweep->settings);
  const std::string faster = label_of("", own);
  const std::string slower = label_of("", without(before.sweep->settings, after.sweep->settings));
  const std::string shared = label_of(winner.scenario, without(after.sweep->settings, own));
  Finding found = sweep_finding(FindingKind::crossover, *after.sweep, *before.ahead, *after.ahead);
  found.message =
      fmt::format("{}: {} overtakes {} between {}={} ({:.3g}× slower) and {} ({:.3g}× faster)",
                  shared, faster, slower, after.sweep->parameter, value_text(before.ahead->value),
                  before.ratio(), value_text(after.ahead->value), after.ratio());
  found.cases = {before.ahead->measured->id, before.behind->measured->id, winner.id, loser.id};
  found.with("at", meeting_value(before, after));
  return found.with("faster_below", slower).with("faster_above", faster);
}

void add_crossovers(const Sweep& left, const Sweep& right, std::vector<Finding>& findings) {
  const std::vector<Lead> leads = clear_leads(left, right);
  std::vector<std::size_t> changes;
  double widest_lead[2] = {1, 1};
  for (std::size_t i = 0; i < leads.size(); ++i) {
    if (i > 0 && leads[i].sweep != leads[i - 1].sweep) changes.push_back(i);
    double& widest = widest_lead[leads[i].sweep == &left ? 0 : 1];
    widest = std::max(widest, leads[i].ratio());
  }
  if (changes.size() > most_changes || widest_lead[0] * widest_lead[1] < least_swing) return;
  for (const std::size_t i : changes) findings.push_back(describe(leads[i - 1], leads[i]));
}

// `sweeps` are over one parameter of one scenario.
void add_crossovers(const Sweeps& sweeps, std::vector<Finding>& findings) {
  std::set<std::string> variants;
  for (const Sweep* sweep : sweeps) {
    for (const auto& [name, param] : sweep->first_case().params) variants.insert(name);
  }
  const std::string& parameter = sweeps.front()->parameter;
  variants.erase(parameter);

  std::set<std::pair<const Sweep*, const Sweep*>> pairs;
  for (const std::string& variant : variants) {
    std::vector<std::string> free = tied_to(variant, sweeps);
    free.push_back(parameter);
    std::map<std::string, Sweeps> groups;
    for (const Sweep* sweep : sweeps) {
      groups[params_key(sweep->first_case().params, free)].push_back(sweep);
    }
    for (auto& [key, rivals] : groups) {
      keep_contenders(rivals);
      for (std::size_t i = 0; i < rivals.size(); ++i) {
        for (std::size_t j = 0; j < i; ++j) pairs.insert(std::minmax(rivals[i], rivals[j]));
      }
    }
  }
  for (const auto& [left, right] : pairs) add_crossovers(*left, *right, findings);
}

}  // namespace

std::vector<Finding> find_crossovers(std::span<const Sweep> sweeps) {
  std::map<std::pair<std::string_view, std::string_view>, Sweeps> families;
  for (const Sweep& sweep : sweeps) {
    families[{sweep.first_case().scenario, sweep.parameter}].push_back(&sweep);
  }
  std::vector<Finding> findings;
  for (const auto& [key, family] : families) {
    if (family.size() > 1) add_crossovers(family, findings);
  }
  return findings;
}

}  // namespace slowdiff
