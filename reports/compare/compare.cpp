#include "reports/compare/compare.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>
#include <utility>

#include "reports/compare/alike_cases.hpp"
#include "reports/compare/count_verdict.hpp"
#include "reports/compare/direction.hpp"
#include "reports/compare/exact_verdict.hpp"
#include "reports/compare/first_call.hpp"
#include "reports/compare/late_slowdown.hpp"
#include "reports/compare/match.hpp"
#include "reports/compare/metric_rules.hpp"
#include "reports/compare/policy.hpp"
#include "reports/compare/stored_verdict.hpp"
#include "reports/compare/verdict.hpp"
#include "reports/findings/causes/explain.hpp"
#include "reports/model/gpu_counters.hpp"
#include "reports/model/kernel_code.hpp"
#include "reports/model/tools.hpp"
#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"
#include "support/error.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t quantiles_drawn = 21;

bool ran(const Case* measured) {
  return measured != nullptr && measured->status == Status::ok;
}

// A merged report lists all of its shards, and is the whole suite again.
std::size_t parts_of_suite(const Report& report) {
  return report.shards.size() == 1 ? report.shards.front().count : 1;
}

bool ran_on_stand_in(const Report& report) {
  return std::any_of(report.cases.begin(), report.cases.end(), [](const Case& measured) {
    const auto name = measured.environment.find("gpu.name");
    return name != measured.environment.end() &&
           strcasestr(name->second.c_str(), "stand-in") != nullptr;
  });
}

std::string failure_text(const char* side, const Case& measured) {
  return fmt::format("the {} failed: {}{}{}", side, measured.reason,
                     measured.stderr_tail.empty() ? "" : "\n", measured.stderr_tail);
}

// A change that may be for the worse does not pass.
void ask_for_direction(const Metric& metric, CaseDiff& diff) {
  if (diff.verdict == Verdict::same) return;
  diff.unresolved = diff.unresolved || diff.verdict != Verdict::inconclusive;
  diff.verdict = Verdict::inconclusive;
  diff.reason = direction_request(metric);
}

// The same work in more launches makes each of them shorter, and the other way round.
void check_launch_counts(const Case& base, const Case& head, CaseDiff& diff) {
  const auto before = estimate(base, gpu_counter::launches),
             after = estimate(head, gpu_counter::launches);
  if (!before || !after || before->median == after->median || !diff.ratio) return;
  std::string note = fmt::format("these are times of one launch; the base has {} and the head {}",
                                 before->median, after->median);
  const bool agrees_in_all = (diff.verdict == Verdict::slower) == (after->median > before->median);
  if (!diff.params.empty() && !agrees_in_all) {
    diff.verdict = Verdict::inconclusive;
    diff.suspect = true;
    diff.findings.clear();
    note += ", with another grid or block, so time the whole with `slowdiff ab`";
  }
  diff.notes.push_back(std::move(note));
}

class Comparison {
 public:
  Comparison(const Report& base, const Report& head, const CompareOptions& options,
             const std::map<std::string, CaseDiff>* judged)
      : base_(base),
        head_(head),
        options_(options),
        judged_(judged),
        matches_(match_cases(base, head)) {
    if (!is_exact_ && (!tool_of(base).is_ours || !tool_of(head).is_ours)) {
      rule_.imported_drift = imported_drift(matches_, options.metric);
    }
    const auto both_ran = [](const Match& match) { return ran(match.base) && ran(match.head); };
    cases_ = std::max<std::size_t>(1, std::count_if(matches_.begin(), matches_.end(), both_ran)) *
             std::max({options.shard_count, parts_of_suite(base), parts_of_suite(head)});
    find_machine_changes();
  }

  Diff run() {
    Diff diff{.base_name = options_.base_name,
              .head_name = options_.head_name,
              .threshold = options_.threshold.value_or(policy::threshold),
              .metric = options_.metric,
              .partial = head_.partial};
    diff.cases.reserve(matches_.size());
    for (const Match& match : matches_) {
      CaseDiff& compared = diff.cases.emplace_back(compare(match));
      const Case& named = match.head != nullptr ? *match.head : *match.base;
      compared.id = named.id;
      compared.named_by_harness = named.named_by_harness;
      if (match.base != nullptr && match.base->id != named.id) compared.base_id = match.base->id;
      if (compared.base) continue;
      compared.threshold =
          rule_for(options_, options_.metric, match.base ? *match.base : named, named).threshold;
    }
    require_named_metrics(diff);
    fail_if_the_base_left_nothing(diff);
    diff.verdict = overall_verdict(diff.cases);
    for (const auto& [key, change] : all_changes_) diff.environment.push_back(change);
    const auto has_first_threshold = [&](const CaseDiff& compared) {
      return compared.threshold == diff.cases.front().threshold;
    };
    if (!diff.cases.empty() &&
        std::all_of(diff.cases.begin(), diff.cases.end(), has_first_threshold)) {
      diff.threshold = diff.cases.front().threshold;
    }
    add_notes(diff);
    return diff;
  }

 private:
  // A report's environment holds what any of its cases loaded. A key that only one report has for
  // that reason is a difference between the suites, not between the machines.
  void find_machine_changes() {
    for (const Report* report : {&base_, &head_}) {
      for (const Case& measured : report->cases) {
        for (const auto& [key, value] : measured.environment) case_keys_.insert(key);
      }
    }
    for (Change& change : changed_environment(base_.environment, head_.environment)) {
      const bool is_one_sided = !change.base || !change.head;
      if (is_one_sided && is_of_cases(change.key)) continue;
      all_changes_[change.key] = change;
      machine_changes_.push_back(std::move(change));
    }
  }

  bool is_of_cases(const std::string& key) const {
    return case_keys_.contains(key) && !key.starts_with("env.");
  }

  std::vector<Change> changes_for(const Case& base, const Case& head) {
    std::vector<Change> changes = changed_environment(base.environment, head.environment);
    for (const Change& change : changed_packages(base, head)) {
      if (std::ranges::count(changes, change.key, &Change::key) == 0) changes.push_back(change);
    }
    for (const Change& change : changes) all_changes_.emplace(change.key, change);
    for (const Change& change : machine_changes_) {
      const bool is_own =
          base.environment.contains(change.key) || head.environment.contains(change.key);
      if (!is_own && !is_of_cases(change.key)) changes.push_back(change);
    }
    return changes;
  }

  CaseDiff compare(const Match& match) {
    const auto [base, head] = match;
    if (head != nullptr &&
        (head->status == Status::failed || (ran(base) && was_stopped_by_error(head_, *head)))) {
      return {.verdict = Verdict::failed, .reason = failure_text("head", *head)};
    }
    // In a stored base, a failure is what the head has fixed.
    if (base != nullptr && base->status == Status::failed && head != nullptr) {
      const bool is_fixed = ran(head) && judged_ == nullptr;
      return {.verdict = is_fixed ? Verdict::added : Verdict::failed,
              .reason = failure_text("base", *base)};
    }
    if (head == nullptr) return without_head(*base);
    if (!ran(head)) return {.verdict = Verdict::skipped, .reason = head->reason, .lost = ran(base)};
    if (base == nullptr && base_.partial) {
      return {.verdict = Verdict::added,
              .reason = "the base is partial, and may have stopped short of it; run the base again",
              .suspect = true};
    }
    if (base == nullptr) return {.verdict = Verdict::added};
    if (!ran(base)) {
      return {.verdict = Verdict::added, .reason = "the base skipped it: " + base->reason};
    }
    const auto untimed = metrics_in_place_of_time(*base, options_.metric, options_.lower_is_better);
    if (untimed.empty() || is_exact_) return compare_on_all_metrics(*base, *head);
    std::vector<CaseDiff> diffs;
    for (const Metric& metric : untimed) {
      const MetricRule rule{metric, threshold_for(options_, *base, *head)};
      describe(*base, *head, metric, diffs.emplace_back(judge(*base, *head, rule, true)));
      diffs.back().metric = metric;
    }
    return std::move(*std::ranges::max_element(diffs, {}, [](const CaseDiff& diff) {
      return std::pair(diff.verdict == Verdict::slower, diff.lost || diff.unresolved);
    }));
  }

  CaseDiff without_head(const Case& base) const {
    if (!ran(&base)) {
      return {.verdict = Verdict::skipped,
              .reason = "the base did not measure it, and the head does not have it"};
    }
    if (head_.partial) {
      return {.verdict = Verdict::removed,
              .reason = "the head was interrupted before it ran this case",
              .lost = true};
    }
    return {.verdict = Verdict::removed,
            .reason = parts_of_suite(head_) > 1
                          ? "it may be in another shard now; merge each side's shards first"
                          : ""};
  }

  CaseDiff compare_on_all_metrics(const Case& base, const Case& head) {
    const std::vector<MetricRule> rules = rules_for(options_, base, head, cases_);
    CaseDiff diff = judge(base, head, rules[0], true);
    describe(base, head, rules[0].metric, diff);
    for (const MetricRule& rule : std::span(rules).subspan(1)) {
      std::optional<CaseDiff> other = judge_beside(base, head, rule);
      if (!other) continue;
      other->metric = rule.metric;
      other->is_gated = rule.is_gated && (rule.is_asked_for || other->verdict != Verdict::skipped);
      other->is_asked_for = rule.is_asked_for || rule.metric.is(Metric::Kind::wall);
      diff.metrics.push_back(std::move(*other));
    }
    return diff;
  }

  std::optional<CaseDiff> judge_beside(const Case& base, const Case& head, const MetricRule& rule) {
    const Metric& metric = rule.metric;
    if (rule.is_asked_for) return judge(base, head, rule, false);
    if (metric.is(Metric::Kind::memory) && lacks_own_memory(head)) {
      if (!tool_of(head_).is_ours) return std::nullopt;
      return CaseDiff{
          .verdict = Verdict::skipped,
          .reason = "benchmarks share processes; name memory in --metric to give each its own"};
    }
    const bool is_paired = judged_ != nullptr && metric.is_once_a_process();
    if (is_paired ? verdict_of_pairs(head, metric) == nullptr
                  : !estimate(base, metric) || !estimate(head, metric)) {
      return std::nullopt;
    }
    return judge(base, head, rule, false);
  }

  // One that no case has was not measured.
  void require_named_metrics(Diff& diff) const {
    for (const Metric& metric : options_.names_metrics ? options_.others : std::vector<Metric>()) {
      std::vector<CaseDiff*> entries;
      for (CaseDiff& compared : diff.cases) {
        for (CaseDiff& other : compared.metrics) {
          if (other.metric->name == metric.name) entries.push_back(&other);
        }
      }
      if (std::ranges::any_of(entries, [](const CaseDiff* one) { return one->base.has_value(); }))
        continue;
      for (CaseDiff* entry : entries) entry->suspect = !entry->lost;
    }
  }

  const CaseDiff* verdict_of_pairs(const Case& head, const Metric& metric) const {
    if (judged_ == nullptr || !judged_->contains(head.id)) return nullptr;
    const CaseDiff& all = judged_->at(head.id);
    if (metric.name == paired_.name) return &all;
    const auto found = std::ranges::find(all.metrics, metric.name,
                                         [](const CaseDiff& one) { return one.metric->name; });
    return found == all.metrics.end() ? nullptr : &*found;
  }

  CaseDiff judge_unpaired(const Case& base, const Case& head, const MetricRule& rule,
                          bool is_first) {
    const Metric& metric = rule.metric;
    if (is_exact_) return judge_exact(base, head, rule);
    if (base.instruments.contains(metric.name) || head.instruments.contains(metric.name)) {
      MetricRule own = rule;
      if (is_first) own.error = policy::stored_error / static_cast<double>(cases_);
      return judge_counts(base, head, own);
    }
    rule_.metric = metric;
    rule_.threshold = rule.threshold_at(estimate(base, metric)->median);
    rule_.cases_in_suite = is_first ? cases_ : std::lround(policy::stored_error / rule.error);
    CaseDiff diff = judge_stored(base, head, rule_);
    diff.threshold = rule_.threshold;
    check_stored_onset(base, head, metric, diff);
    return diff;
  }

  CaseDiff judge(const Case& stored_base, const Case& stored_head, const MetricRule& rule,
                 bool is_first) {
    const Metric& metric = rule.metric;
    const CaseDiff* paired = verdict_of_pairs(stored_head, metric);
    if (const bool in_base = paired != nullptr || estimate(stored_base, metric);
        !in_base || !(paired != nullptr || estimate(stored_head, metric))) {
      if (stored_base.code && stored_head.code &&
          stored_base.code->digest == stored_head.code->digest &&
          stored_head.unavailable.contains(metric.name)) {
        return {.verdict = Verdict::same,
                .reason = "its code is the same; " + stored_head.unavailable.at(metric.name)};
      }
      return without_metric(in_base ? stored_head : stored_base, metric, in_base);
    }
    const AlikeCases alike({base_, stored_base}, {head_, stored_head}, metric);
    const Case &base = alike.base(), &head = alike.head();
    CaseDiff diff = paired != nullptr ? *paired : judge_unpaired(base, head, rule, is_first);
    diff.metric.reset();
    diff.metrics.clear();
    if (!metric.has_direction) ask_for_direction(metric, diff);
    alike.qualify(diff);
    diff.params = changed_params(base.params, head.params);
    if (is_exact_) {
      if (is_first) explain_code(head, diff);
      return diff;
    }
    if (is_first) {
      diff.base_quantiles = spread_quantiles(samples_of(base, metric), quantiles_drawn);
      diff.head_quantiles = spread_quantiles(samples_of(head, metric), quantiles_drawn);
    }
    const bool is_worth_explaining =
        is_first ? diff.verdict != Verdict::same : rule.is_gated && is_change(diff.verdict);
    if (is_worth_explaining && diff.base && diff.head) {
      explain_change({base, head, changes_for(base, head), metric}, diff);
    }
    return diff;
  }

  // What holds for the case, whatever the metric.
  void describe(const Case& base, const Case& head, const Metric& metric, CaseDiff& diff) {
    if (!diff.base) return;
    check_launch_counts(base, head, diff);
    if (const auto note = first_call_note(base, head)) diff.notes.push_back(*note);
    const std::string& suspicion = head.suspect.empty() ? base.suspect : head.suspect;
    if (!suspicion.empty() && metric.depends_on_speed()) {
      diff.suspect = true;
      diff.notes.push_back(suspicion);
    }
    diff.output_differs = base.id == head.id && !base.output_digest.empty() &&
                          !head.output_digest.empty() && base.output_digest != head.output_digest;
    if (diff.output_differs) {
      diff.notes.emplace_back(
          "the output differs: the head prints something else than the base, so it may not do the "
          "same work");
    }
    diff.base_gpu = base.gpu;
    diff.head_gpu = head.gpu;
    changes_for(base, head);
  }

  CaseDiff without_metric(const Case& lacking, const Metric& metric, bool lost) const {
    if (const auto why = why_unknown(lost ? head_ : base_, lacking, metric)) {
      return {.verdict = Verdict::inconclusive,
              .reason = fmt::format("the {}'s {} is unknown: {}", lost ? "head" : "base",
                                    metric.name, *why),
              .suspect = true};
    }
    const auto known = metrics_of(lacking);
    if (known.empty() && head_.partial) {
      return {.verdict = Verdict::skipped, .reason = "interrupted before it ran", .lost = true};
    }
    return {
        .verdict = Verdict::skipped,
        .reason = fmt::format("the {} has no metric \"{}\"{}", lost ? "head" : "base", metric.name,
                              known.empty() ? "" : "; " + suggest(metric.name, known)),
        .lost = lost};
  }

  void fail_if_the_base_left_nothing(Diff& diff) const {
    const auto was_compared = [](const CaseDiff& compared) { return compared.base.has_value(); };
    if (std::any_of(diff.cases.begin(), diff.cases.end(), was_compared)) return;
    for (std::size_t i = 0; i < matches_.size(); ++i) {
      const auto [base, head] = matches_[i];
      if (ran(head) && base != nullptr && base->status == Status::failed) {
        diff.cases[i].verdict = Verdict::failed;
      }
    }
  }

  void add_notes(Diff& diff) const {
    if (matches_.size() == 1 && !diff.cases.front().base_id.empty()) {
      diff.notes.emplace_back(
          "Each side has one case, so they are compared although their ids differ.");
    }
    if (ran_on_stand_in(base_) || ran_on_stand_in(head_)) {
      diff.notes.emplace_back("The GPU was a stand-in: its figures say nothing about a real one.");
    }
    for (const Report* report : {&base_, &head_}) {
      if (!report->left_out.empty()) diff.notes.push_back(report->left_out);
    }
    if (is_exact_)
      diff.notes.emplace_back("Nothing was run: machine code alone does not tell a kernel's time.");
    if (base_.partial) diff.notes.emplace_back("The base is partial: its run was interrupted.");
    if (rule_.imported_drift && !diff.metric.is(Metric::Kind::memory)) {
      diff.notes.push_back(fmt::format(
          "Imported files do not show how the machine drifted between the runs, so each interval "
          "allows for a drift of {:.1f}% (one standard deviation).",
          100 * *rule_.imported_drift));
    }
    const auto is_blind = [](const CaseDiff& one) {
      return one.verdict == Verdict::inconclusive && one.resolution > one.threshold &&
             !one.base_gpu;
    };
    if (judged_ == nullptr && !rule_.imported_drift && diff.metric.is(Metric::Kind::wall) &&
        std::ranges::any_of(diff.cases, is_blind)) {
      diff.notes.emplace_back(
          "Stored times could not resolve the threshold here. Counts do not drift: give `run` and "
          "`diff` --metric instructions.");
    }
    if (base_.source != head_.source) {
      diff.notes.push_back(
          fmt::format("The base was measured by {} and the head by {}; tools differ "
                      "in what they include in a time.",
                      base_.source, head_.source));
    }
    const auto is_one_shard = [](const Report& report) { return report.shards.size() == 1; };
    if (is_one_shard(base_) && is_one_shard(head_) &&
        base_.shards.front().index == head_.shards.front().index) {
      diff.shards = head_.shards;
      diff.shards.front().environment = head_.environment;
      for (const auto& [name, value] : base_.shards.front().settings) {
        diff.shards.front().settings["base's " + name] = value;
      }
    }
  }

  const Report& base_;
  const Report& head_;
  CompareOptions options_;
  const std::map<std::string, CaseDiff>* judged_;
  std::vector<Match> matches_;
  StoredRule rule_;
  std::size_t cases_ = 1;  // that share the chance of error
  const bool is_exact_ = tool_of(base_).reads_device_code && tool_of(head_).reads_device_code;
  const Metric paired_ = paired_metric(options_);
  std::set<std::string> case_keys_;
  std::vector<Change> machine_changes_;
  std::map<std::string, Change> all_changes_;
};

}  // namespace

double threshold_for(const CompareOptions& options, const Case& base, const Case& head) {
  return options.threshold.value_or(
      head.threshold.value_or(base.threshold.value_or(policy::threshold)));
}

Diff compare_reports(const Report& base, const Report& head, const CompareOptions& options) {
  return Comparison(base, head, suited_to(head, options), nullptr).run();
}

Diff compare_paired(const Report& base, const Report& head,
                    const std::map<std::string, CaseDiff>& judged, const CompareOptions& options) {
  return Comparison(base, head, options, &judged).run();
}

}  // namespace slowdiff
