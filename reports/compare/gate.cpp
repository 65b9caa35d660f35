#include "reports/compare/gate.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

template <typename Predicate>
const CaseDiff* first_case(const Diff& diff, Predicate holds) {
  const auto found = std::find_if(diff.cases.begin(), diff.cases.end(), holds);
  return found == diff.cases.end() ? nullptr : &*found;
}

const CaseDiff* first_case(const Diff& diff, Verdict verdict) {
  return first_case(diff, [=](const CaseDiff& compared) { return compared.verdict == verdict; });
}

std::string why_nothing_compares(const Diff& diff) {
  if (const auto* excused = first_case(diff, [](const auto& c) { return !c.reason.empty(); })) {
    return fmt::format("{}: {}", excused->id, excused->reason);
  }
  const CaseDiff* removed = first_case(diff, Verdict::removed);
  const CaseDiff* added = first_case(diff, Verdict::added);
  if (removed == nullptr || added == nullptr) {
    return fmt::format("{} has no cases", removed == nullptr ? diff.base_name : diff.head_name);
  }
  return fmt::format(
      "{} and {} have no case in common: the one has \"{}\", the other \"{}\"; run the same "
      "scenarios on both sides, or give commands the same --name",
      diff.base_name, diff.head_name, removed->id, added->id);
}

}  // namespace

FailOn parse_fail_on(const std::vector<std::string>& lists) {
  FailOn fail_on;
  for (const std::string& list : lists) {
    for (const std::string_view typed : split(list, ',')) {
      std::string word(typed);
      std::erase(word, ' ');
      if (word == "none") {
        fail_on = {.lost = false, .suspect = false};
      } else if (word == "lost") {
        fail_on.lost = true;
      } else if (word == "suspect") {
        fail_on.suspect = true;
      } else if (word == "removed") {
        fail_on.removed = true;
      } else if (word == "inconclusive") {
        fail_on.inconclusive = true;
      } else {
        throw InputError(
            fmt::format("--fail-on: unknown condition \"{}\"; {}", word,
                        suggest(word, {"lost", "suspect", "removed", "inconclusive", "none"})));
      }
    }
  }
  return fail_on;
}

GateResult gate(const Diff& diff, const FailOn& fail_on) {
  if (first_case(diff, Verdict::slower) != nullptr) return {ExitCode::slower};
  if (first_case(diff, Verdict::failed) != nullptr) return {ExitCode::case_failed};

  const CaseDiff* lost = first_case(diff, [](const CaseDiff& c) { return c.lost; });
  const bool any_compared = first_case(diff, [](const CaseDiff& c) { return c.base.has_value(); });
  // One shard of a suite may well hold nothing that runs here.
  const bool is_shard = diff.shards.size() == 1 && diff.shards.front().count > 1;
  if (!any_compared && lost == nullptr && !is_shard) {
    return {ExitCode::bad_input, "nothing to compare: " + why_nothing_compares(diff)};
  }

  if (fail_on.lost && lost != nullptr) {
    return {ExitCode::gate_condition,
            fmt::format("the head lost {}; --fail-on none lets that pass", lost->id)};
  }
  if (fail_on.lost && diff.partial) {
    return {ExitCode::gate_condition, "the head is partial; --fail-on none lets that pass"};
  }
  const CaseDiff* suspect = first_case(diff, [](const CaseDiff& c) { return c.suspect; });
  if (fail_on.suspect && suspect != nullptr) {
    return {
        ExitCode::gate_condition,
        fmt::format("the comparison of {} is suspect; --fail-on none lets that pass", suspect->id)};
  }
  if (const auto* removed = first_case(diff, Verdict::removed); removed && fail_on.removed) {
    return {ExitCode::gate_condition, fmt::format("--fail-on removed: {}", removed->id)};
  }
  if (const auto* open = first_case(diff, Verdict::inconclusive); open && fail_on.inconclusive) {
    return {ExitCode::gate_condition, fmt::format("--fail-on inconclusive: {}", open->id)};
  }
  return {};
}

GateResult gate(const Report& report) {
  const auto failed = [](const Case& measured) { return measured.status == Status::failed; };
  if (std::any_of(report.cases.begin(), report.cases.end(), failed)) return {ExitCode::case_failed};
  return {};
}

GateResult gate(const History& history) {
  if (std::ranges::any_of(history.cases, &CaseHistory::recent_slowdown)) return {ExitCode::slower};
  const auto failed = [](const CaseHistory& series) { return series.failure.has_value(); };
  if (std::ranges::any_of(history.cases, failed)) return {ExitCode::case_failed};
  return {};
}

}  // namespace slowdiff
