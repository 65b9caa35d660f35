// Diffs, and the documents that are made by comparing too: bisections and histories.

#include <cmath>

#include "reports/json/codec.hpp"

namespace slowdiff::json {

static void describe_metric(Codec& codec, Metric& metric) {
  codec.always("metric", metric.name);
  if (codec.input()) metric = Metric(metric.name);
  codec.always("lower_is_better", metric.lower_is_better);
  bool lacks_direction = !codec.input() && !metric.has_direction;
  codec.field("lacks_direction", lacks_direction);
  metric.has_direction = !lacks_direction;
}

static void describe_own_metric(Codec& codec, std::optional<Metric>& metric) {
  if (codec.input() && (*codec.input())["metric"]) metric.emplace();
  if (metric) describe_metric(codec, *metric);
}

void describe(Codec& codec, Change& change) {
  codec.required("key", change.key);
  codec.always("base", change.base);
  codec.always("head", change.head);
}

void describe(Codec& codec, StackChange& stack) {
  codec.always("frames", stack.frames);
  codec.always("base", stack.base);
  codec.always("head", stack.head);
}

void describe(Codec& codec, Course& course) {
  codec.always("steps", course.steps);
  codec.always("seconds", course.seconds);
  if (codec.input() && course.steps.size() != course.seconds.size()) {
    codec.input()->must_be("an object with as many \"steps\" as \"seconds\"");
  }
}

// An entry of a case's "metrics".
struct OtherMetric {
  CaseDiff compared;
};

static void describe_figures(Codec& codec, CaseDiff& compared) {
  codec.field("base", compared.base);
  codec.field("head", compared.head);
  codec.field("ratio", compared.ratio);
  codec.field("interval", compared.interval);
  codec.always("statistic", compared.statistic);
  codec.always("threshold", compared.threshold);
  codec.field("resolution", compared.resolution);
  codec.field("pairs", compared.pairs);
  codec.field("budget_needed", compared.budget_needed);
}

static void describe_verdict(Codec& codec, CaseDiff& compared) {
  codec.required("verdict", compared.verdict);
  codec.field("reason", compared.reason);
  codec.field("lost", compared.lost);
  codec.field("suspect", compared.suspect);
  codec.field("unresolved", compared.unresolved);
}

void describe(Codec& codec, OtherMetric& other) {
  CaseDiff& compared = other.compared;
  describe_verdict(codec, compared);
  codec.always("gated", compared.is_gated);
  codec.field("asked_for", compared.is_asked_for);
  codec.always("lower_is_better",
               (compared.metric ? *compared.metric : compared.metric.emplace()).lower_is_better);
  describe_figures(codec, compared);
  codec.always("findings", compared.findings);
  codec.field("notes", compared.notes);
}

static void describe_other_metrics(Codec& codec, std::vector<CaseDiff>& metrics) {
  std::map<std::string, OtherMetric> by_name;
  for (const CaseDiff& other : metrics) by_name[other.metric->name] = {other};
  codec.field("metrics", by_name);
  if (!codec.input()) return;
  for (auto& [name, other] : by_name) {
    Metric metric(name);
    metric.lower_is_better = other.compared.metric->lower_is_better;
    other.compared.metric = metric;
    metrics.push_back(std::move(other.compared));
  }
}

void describe(Codec& codec, CaseDiff& compared) {
  codec.required("id", compared.id);
  codec.field("base_id", compared.base_id);
  codec.field("named_by_harness", compared.named_by_harness);
  describe_verdict(codec, compared);
  codec.field("output_differs", compared.output_differs);
  codec.field("accepted", compared.accepted);
  describe_own_metric(codec, compared.metric);
  describe_figures(codec, compared);
  codec.field("params", compared.params);
  codec.always("findings", compared.findings);
  codec.field("notes", compared.notes);
  describe_other_metrics(codec, compared.metrics);
  codec.field("base_quantiles", compared.base_quantiles);
  codec.field("head_quantiles", compared.head_quantiles);
  codec.field("base_course", compared.base_course);
  codec.field("head_course", compared.head_course);
  codec.field("stacks", compared.stacks);
  codec.field("library_frames", compared.library_frames);
  codec.field("base_gpu", compared.base_gpu);
  codec.field("head_gpu", compared.head_gpu);
}

void describe(Codec& codec, Builds& builds) {
  codec.required("base", builds.base);
  codec.required("head", builds.head);
}

void describe(Codec& codec, Diff& diff) {
  describe_format(codec, diff_format);
  codec.required("verdict", diff.verdict);
  codec.field("base_name", diff.base_name);
  codec.field("head_name", diff.head_name);
  codec.always("threshold", diff.threshold);
  describe_metric(codec, diff.metric);
  codec.field("partial", diff.partial);
  codec.field("shards", diff.shards);
  codec.required("cases", diff.cases);
  codec.always("environment", diff.environment);
  codec.field("notes", diff.notes);
  codec.field("builds", diff.builds);
  codec.field("command", diff.command);
  codec.field("source_links", diff.source_links);
}

void describe(Codec& codec, BisectStep& step) {
  codec.required("commit", step.commit);
  codec.always("subject", step.subject);
  codec.always("outcome", step.outcome);
  codec.field("reason", step.reason);
  codec.field("ratio", step.ratio);
}

void describe(Codec& codec, Bisection& bisection) {
  describe_format(codec, bisect_format);
  codec.always("commit", bisection.commit);
  codec.field("subject", bisection.subject);
  codec.field("reason", bisection.reason);
  codec.field("candidates", bisection.candidates);
  codec.field("of_environments", bisection.of_environments);
  if (bisection.of_environments) codec.always("culprits", bisection.culprits);
  codec.always("steps", bisection.steps);
  const bool is_empty = codec.input() && (*codec.input())["diff"].members().empty();
  if (!is_empty) codec.always("diff", bisection.diff);
}

void describe(Codec& codec, LevelChange& change) {
  codec.required("index", change.index);
  // A rise from zero is written as null.
  if (codec.input()) change.ratio = HUGE_VAL;
  codec.always("ratio", change.ratio);
  codec.field("until", change.until);
}

void describe(Codec& codec, LatestFailure& failure) {
  codec.required("index", failure.index);
  codec.always("reason", failure.reason);
}

void describe(Codec& codec, CaseHistory& series) {
  codec.required("id", series.id);
  codec.field("named_by_harness", series.named_by_harness);
  describe_own_metric(codec, series.metric);
  codec.field("beside_the_first", series.is_beside_the_first);
  codec.always("changes", series.changes);
  codec.always("recent_slowdown", series.recent_slowdown);
  codec.field("unconfirmed", series.unconfirmed);
  codec.field("unresolved", series.unresolved);
  codec.field("failed", series.failure);
  codec.field("removed", series.removed);
  codec.field("lost", series.lost);
  codec.always("values", series.values);
}

void describe(Codec& codec, History& history) {
  describe_format(codec, history_format);
  describe_metric(codec, history.metric);
  codec.always("threshold", history.threshold);
  codec.always("files", history.files);
  codec.required("cases", history.cases);
  codec.field("notes", history.notes);
}

}  // namespace slowdiff::json
