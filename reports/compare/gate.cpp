#include "reports/compare/gate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "reports/model/metric_rows.hpp"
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
  const char* remedy = "run the same scenarios on both sides, or give commands the same --name";
  if (added->named_by_harness) {
    remedy = removed->named_by_harness ? "run the same benchmarks on both sides"
                                       : "the base timed a whole command, so run it again";
  }
  return fmt::format("{} and {} have no case in common: the one has \"{}\", the other \"{}\"; {}",
                     diff.base_name, diff.head_name, removed->id, added->id, remedy);
}

std::string how_to_resolve(const Diff& diff) {
  const CaseDiff* first = first_case(diff, [](const CaseDiff& one) { return one.unresolved; });
  if (first == nullptr) return "";
  if (!first->metric.value_or(diff.metric).has_direction) return "give --better";
  if (first->metric.value_or(diff.metric).is_count())
    return "raise --threshold, or make the program repeatable";
  if (!first->pairs) return "store more runs of each side, or compare them with slowdiff ab";
  return first->budget_needed ? "raise --budget, or use a quieter machine"
                              : "find what makes some of the head's runs slow";
}

struct Condition {
  const char* name;
  bool FailOn::* is_on;
};
constexpr Condition conditions[] = {{"lost", &FailOn::lost},
                                    {"suspect", &FailOn::suspect},
                                    {"removed", &FailOn::removed},
                                    {"unresolved", &FailOn::unresolved},
                                    {"inconclusive", &FailOn::inconclusive}};

// Gathers a line for each condition that fails the gate.
class Objections {
 public:
  explicit Objections(const FailOn& fail_on) : asked_(fail_on), passing_(fail_on) {}

  void add(bool FailOn::* condition, std::string line) {
    if (!(asked_.*condition)) return;
    passing_.*condition = false;
    lines_.push_back(std::move(line));
  }

  // `what` follows the names of the cases for which `holds`.
  template <class Cases, class Predicate>
  void add(bool FailOn::* condition, const Cases& cases, Predicate holds, std::string_view what) {
    constexpr std::size_t most_named = 3;
    std::vector<std::string> ids;
    std::size_t count = 0;
    for (const auto& one : cases) {
      if (std::invoke(holds, one) && ++count <= most_named) ids.push_back(one.id);
    }
    if (count > most_named) ids.push_back(fmt::format("and {} more", count - most_named));
    if (count > 0) add(condition, fmt::format("{}: {}", join(ids, ", "), what));
  }

  GateResult result() const {
    if (lines_.empty()) return {};
    std::string list = "none";
    for (const auto& [name, is_on] : conditions) {
      if (passing_.*is_on) list += fmt::format(",{}", name);
    }
    return {ExitCode::gate_condition,
            fmt::format("{}\nTo let this pass, give --fail-on {}", join(lines_, "\n"), list)};
  }

 private:
  FailOn asked_, passing_;
  std::vector<std::string> lines_;
};

constexpr std::string_view lost_words = "lost, since it ran before and not now; see that it runs";
constexpr std::string_view removed_words =
    "removed, and so not measured; if it was renamed, keep its old name";

}  // namespace

FailOn parse_fail_on(const std::vector<std::string>& lists) {
  FailOn fail_on;
  for (const std::string& list : lists) {
    for (const std::string_view typed : split(list, ',')) {
      std::string word(typed);
      std::erase(word, ' ');
      std::vector<std::string> names{"none"};
      for (const auto& [name, is_on] : conditions) {
        if (word == "none" || word == name) fail_on.*is_on = word == name;
        names.emplace_back(name);
      }
      if (std::ranges::count(names, word) > 0) continue;
      throw InputError(
          fmt::format("--fail-on: unknown condition \"{}\"; {}", word, suggest(word, names)));
    }
  }
  return fail_on;
}

void accept(Diff& diff, const std::function<bool(const std::string& id)>& is_chosen) {
  const auto is_unsound = [](const CaseDiff& one) {
    return one.verdict == Verdict::failed || one.lost || one.suspect;
  };
  for (CaseDiff& compared : diff.cases) {
    compared.accepted = is_chosen(compared.id) && !is_unsound(compared) &&
                        std::ranges::none_of(compared.metrics, is_unsound);
  }
}

GateResult gate(const Diff& whole, const FailOn& fail_on) {
  const std::optional<Diff> rows =
      has_rows_to_add(whole) ? std::optional(with_a_row_per_metric(whole)) : std::nullopt;
  const Diff& diff = rows ? *rows : whole;
  const auto is = [](Verdict verdict) {
    return
        [=](const CaseDiff& one) { return one.verdict == verdict && !one.lost && !one.accepted; };
  };
  const auto is_slower = [](const CaseDiff& one) {
    return one.verdict == Verdict::slower && !one.accepted;
  };
  if (first_case(diff, is_slower) != nullptr) return {ExitCode::slower};
  if (first_case(diff, Verdict::failed) != nullptr) return {ExitCode::case_failed};

  const CaseDiff* lost = first_case(diff, [](const CaseDiff& c) { return c.lost; });
  const bool any_compared = first_case(diff, [](const CaseDiff& c) { return c.base.has_value(); });
  // One shard of a suite may well hold nothing that runs here.
  const bool is_shard = diff.shards.size() == 1 && diff.shards.front().count > 1;
  if (!any_compared && lost == nullptr && !is_shard) {
    return {ExitCode::bad_input, "nothing to compare: " + why_nothing_compares(diff)};
  }

  Objections objections(fail_on);
  objections.add(&FailOn::lost, diff.cases, &CaseDiff::lost, lost_words);
  if (diff.partial) objections.add(&FailOn::lost, "the head is partial; run it again to its end");
  objections.add(&FailOn::suspect, diff.cases, &CaseDiff::suspect,
                 "suspect, so not measured as meant; the result says why, and what to do");
  objections.add(&FailOn::removed, diff.cases, is(Verdict::removed), removed_words);
  objections.add(
      &FailOn::unresolved, diff.cases,
      [](const CaseDiff& one) { return one.unresolved && !one.accepted; },
      "unresolved, and it may be much worse; " + how_to_resolve(diff));
  objections.add(&FailOn::inconclusive, diff.cases, is(Verdict::inconclusive),
                 "inconclusive; measure for longer");
  return objections.result();
}

GateResult gate(const Report& report, const FailOn& fail_on) {
  const auto failed = [](const Case& measured) { return measured.status == Status::failed; };
  if (std::any_of(report.cases.begin(), report.cases.end(), failed)) return {ExitCode::case_failed};
  Objections objections(fail_on);
  if (report.partial) objections.add(&FailOn::lost, "a run is partial; run it again to its end");
  return objections.result();
}

GateResult gate(const History& history, const FailOn& fail_on) {
  if (std::ranges::any_of(history.cases, &CaseHistory::recent_slowdown)) return {ExitCode::slower};
  const auto failed = [](const CaseHistory& series) { return series.failure.has_value(); };
  if (std::ranges::any_of(history.cases, failed)) return {ExitCode::case_failed};

  const auto is_unconfirmed = [](const CaseHistory& series) {
    return series.unconfirmed.has_value();
  };
  Objections objections(fail_on);
  objections.add(&FailOn::lost, history.cases, &CaseHistory::lost, lost_words);
  objections.add(&FailOn::removed, history.cases, &CaseHistory::removed, removed_words);
  objections.add(&FailOn::unresolved, history.cases, &CaseHistory::unresolved,
                 "unresolved, and it may be much worse; add another run, or use slowdiff ab");
  objections.add(&FailOn::inconclusive, history.cases, is_unconfirmed,
                 "unconfirmed; add another run");
  return objections.result();
}

}  // namespace slowdiff
