#include "reports/render/outline/case_states.hpp"

#include <algorithm>
#include <cmath>

#include "reports/model/names.hpp"
#include "reports/render/outline/wording.hpp"
#include "support/strings.hpp"

namespace slowdiff {

bool is_let_through(const CaseDiff& compared) {
  return compared.accepted && compared.verdict != Verdict::failed &&
         (compared.verdict == Verdict::slower || is_unmeasured(compared));
}

std::string shown_state(const CaseDiff& compared) {
  return is_let_through(compared) ? "accepted" : state_of(compared);
}

Compared in_state(const Diff& diff, std::string_view state) {
  Compared cases;
  for (const CaseDiff& compared : diff.cases) {
    if (shown_state(compared) == state) cases.push_back(&compared);
  }
  return cases;
}

std::vector<std::string> other_words_for(const Diff& diff, Verdict verdict) {
  std::vector<std::string> states;
  for (const CaseDiff& compared : diff.cases) {
    if (compared.verdict != verdict || !compared.metric) continue;
    const std::string state =
        verdict == Verdict::slower ? compared.metric->worse() : compared.metric->better();
    if (state != name_of(verdict) && state == state_of(compared) &&
        std::ranges::count(states, state) == 0)
      states.push_back(state);
  }
  return states;
}

Compared largest_first(Compared cases) {
  const auto size = [](const CaseDiff* compared) {
    const double ratio = compared->ratio.value_or(0);
    return ratio > 0 ? std::abs(std::log(ratio)) : HUGE_VAL;
  };
  std::stable_sort(cases.begin(), cases.end(), [&](auto a, auto b) { return size(a) > size(b); });
  return cases;
}

std::string describe_params(const std::vector<Change>& params) {
  std::vector<std::string> parts;
  for (const Change& change : params) parts.push_back(change.key + ": " + describe_change(change));
  return join(parts, "; ");
}

std::string common_params(const Diff& diff) {
  std::optional<std::string> common;
  for (const CaseDiff& compared : diff.cases) {
    if (!compared.ratio) continue;
    const std::string params = describe_params(compared.params);
    if (common && *common != params) return "";
    common = params;
  }
  return common.value_or("");
}

}  // namespace slowdiff
