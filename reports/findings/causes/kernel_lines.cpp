#include "reports/findings/causes/kernel_lines.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <tuple>

namespace slowdiff {
namespace {

// Only so many lines before and after its place are tried, which bounds the work for huge kernels.
constexpr std::ptrdiff_t most_lines_moved = 200;

using CodeLine = CodeByLine::value_type;

template <class Counts>
void add_overlap(const Counts& base, const Counts& head, double& shared, double& all) {
  for (const auto& [item, count] : base) {
    const auto other = head.find(item);
    if (other != head.end()) shared += 2 * std::min(count, other->second);
    all += count;
  }
  for (const auto& [item, count] : head) all += count;
}

// From 0 to 1. Two lines of moves alone are alike.
double likeness(const CodeTally& base, const CodeTally& head) {
  double shared = 0, all = 0;
  add_overlap(base.instructions, head.instructions, shared, all);
  add_overlap(base.immediates, head.immediates, shared, all);
  return all > 0 ? shared / all : 1;
}

std::vector<const CodeLine*> in_order(const CodeByLine& code) {
  std::vector<const CodeLine*> lines;
  for (const CodeLine& line : code) lines.push_back(&line);
  return lines;
}

}  // namespace

KernelLines::KernelLines(const CodeByLine& base, const CodeByLine& head) {
  static const CodeTally nothing;
  const auto bases = in_order(base), heads = in_order(head);
  // The most alike first, and among those the nearest.
  std::vector<std::tuple<double, std::ptrdiff_t, const CodeLine*, const CodeLine*>> candidates;
  for (std::ptrdiff_t h = 0; h < std::ssize(heads); ++h) {
    const std::ptrdiff_t end = std::min(std::ssize(bases), h + most_lines_moved);
    for (std::ptrdiff_t b = std::max<std::ptrdiff_t>(0, h - most_lines_moved); b < end; ++b) {
      const double alike = likeness(bases[b]->second, heads[h]->second);
      // A line that has kept its place in the order is the same one, whatever became of its code.
      if (alike > 0 || b == h) candidates.emplace_back(-alike, std::abs(b - h), bases[b], heads[h]);
    }
  }
  std::ranges::stable_sort(candidates, {}, [](const auto& one) {
    return std::pair(std::get<0>(one), std::get<1>(one));
  });
  std::set<const CodeLine*> paired_bases;
  std::map<const CodeLine*, const CodeLine*> base_of;
  for (const auto& [unlikeness, distance, before, after] : candidates) {
    if (!base_of.contains(after) && paired_bases.insert(before).second) base_of[after] = before;
  }
  for (const CodeLine* line : heads) {
    const CodeLine* partner = base_of[line];
    pairs_.push_back({partner != nullptr ? &partner->first : nullptr, &line->first,
                      partner != nullptr ? &partner->second : &nothing, &line->second});
  }
  for (const CodeLine* line : bases) {
    if (!paired_bases.contains(line))
      pairs_.push_back({&line->first, nullptr, &line->second, &nothing});
  }
}

const KernelLines::Pair* KernelLines::heaviest(const Weight& weight) const {
  const Pair* best = nullptr;
  int most = 0;
  for (const Pair& pair : pairs_) {
    const int own = weight(*pair.base, *pair.head);
    if (own > most) best = &pair;
    most = std::max(most, own);
  }
  return best;
}

}  // namespace slowdiff
