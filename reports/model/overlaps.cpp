#include "reports/model/overlaps.hpp"

#include <algorithm>
#include <cmath>

#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr double share_error = 0.15;

// These say why the time of other findings arose.
bool holds_others(const Finding& found) {
  return found.kind == FindingKind::changed_code || found.kind == FindingKind::changed_build ||
         found.kind == FindingKind::layout || found.kind == FindingKind::environment ||
         found.kind == FindingKind::tail || found.is_spread;
}

// Under one line of Python's, it may still name the compiled function that holds the time.
bool repeats(const Finding& found, const Finding& holder) {
  const auto is_told = [&](const char* key) {
    const Value* name = found.evidence.find(key);
    return name == nullptr || name->text() == found.source->python_frame() ||
           contains(holder.message, name->text());
  };
  return found.kind == FindingKind::hot_function && found.source && holder.source &&
         found.source->where() == holder.source->where() && is_told("function") &&
         is_told("callee");
}

}  // namespace

std::vector<ListedFinding> listed(const std::vector<Finding>& findings) {
  std::vector<ListedFinding> list;
  const Finding* holder = nullptr;
  std::ptrdiff_t holder_end = 0;
  double room_in_holder = 0;
  int percent_left = 100;
  for (const Finding& found : findings) {
    if (!found.share) {
      list.push_back({&found, found.kind == FindingKind::kernel_code && findings.front().share});
      continue;
    }
    const double share = std::clamp(*found.share, -1.0, 1.0);
    const bool is_remainder = found.kind == FindingKind::unexplained;
    const bool is_held = holder != nullptr && !is_remainder &&
                         (holds_others(found) || share <= room_in_holder + share_error);
    if (is_held) {
      if (!holds_others(found)) room_in_holder -= share;
      if (!repeats(found, *holder)) list.insert(list.begin() + holder_end++, {&found, true});
    } else if (!is_remainder && share > percent_left / 100.0 + share_error) {
      list.push_back({&found, true});
    } else {
      const int percent = std::min(percent_left, static_cast<int>(std::lround(100 * share)));
      percent_left -= std::max(0, percent);
      list.push_back({&found, percent == 0, percent != 0 ? std::optional(percent) : std::nullopt});
      if (holder != nullptr || !holds_others(found)) continue;
      holder = &found;
      holder_end = std::ssize(list);
      room_in_holder = share;
    }
  }
  return list;
}

}  // namespace slowdiff
