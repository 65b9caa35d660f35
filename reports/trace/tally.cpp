#include "reports/trace/tally.hpp"

#include <algorithm>
#include <map>

namespace slowdiff {
namespace {

constexpr std::size_t most_totals = 1000;

void merge(Tally::Sum& into, const Tally::Sum& more) {
  into.count += more.count;
  into.bytes += more.bytes;
  into.ns += more.ns;
  into.self_ns += more.self_ns;
}

NamedTotal named(std::string name, const Tally::Sum& sum) {
  return {std::move(name), sum.count, to_seconds(sum.ns), sum.bytes, to_seconds(sum.self_ns)};
}

}  // namespace

std::string stable_name(std::string_view name) {
  const auto address = name.rfind(" at 0x");
  if (address == name.npos || !name.ends_with('>')) return std::string(name);
  return std::string(name.substr(0, address)) + '>';
}

void Tally::add(const TraceEvent& event) {
  merge(sums_[event.name], {1, event.bytes, static_cast<double>(event.duration_ns())});
}

Tally::Sum Tally::total() const {
  Sum all;
  for (const auto& [name, sum] : sums_) merge(all, sum);
  return all;
}

std::vector<NamedTotal> Tally::ranked(const NameTable& names) const {
  std::map<std::string, Sum> by_name;
  for (const auto& [name, sum] : sums_) merge(by_name[stable_name(names[name])], sum);

  std::vector<const std::pair<const std::string, Sum>*> order;
  for (const auto& entry : by_name) order.push_back(&entry);
  std::stable_sort(order.begin(), order.end(),
                   [](auto* left, auto* right) { return left->second.ns > right->second.ns; });

  std::vector<NamedTotal> totals;
  Sum rest;
  for (const auto* entry : order) {
    if (totals.size() < most_totals && entry->first != names[NameTable::overflow]) {
      totals.push_back(named(entry->first, entry->second));
    } else {
      merge(rest, entry->second);
    }
  }
  if (rest.count > 0) totals.push_back(named(names[NameTable::overflow], rest));
  return totals;
}

}  // namespace slowdiff
