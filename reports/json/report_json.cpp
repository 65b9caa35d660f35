#include <algorithm>

#include "reports/json/codec.hpp"
#include "reports/model/names.hpp"

namespace slowdiff::json {
namespace {

void times(Codec& codec, const char* key, std::vector<double>& seconds) {
  if (const Field* input = codec.input()) {
    seconds = (*input)[key].amounts();
  } else {
    codec.field(key, seconds);
  }
}

}  // namespace

void describe(Codec& codec, Place& place) {
  codec.always("function", place.function);
  codec.field("file", place.file);
  codec.field("line", place.line);
}

void describe(Codec& codec, Finding& finding) {
  std::string kind = kind_of(finding);
  codec.required("kind", kind);
  codec.always("message", finding.message);
  codec.always("evidence", finding.evidence);
  codec.field("share", finding.share);
  codec.field("source", finding.source);
  codec.field("cases", finding.cases);
  if (!codec.input()) return;
  finding.kind = FindingKind(std::ranges::find(finding_names, kind) - finding_names.begin());
  finding.stored_kind = kind;
  const Value& read = finding.evidence;
  finding.is_spread = read.find("spread_over") != nullptr;
  const Value *parameter = read.find("parameter"), *from = read.find("from"), *to = read.find("to");
  if (parameter && from && to) finding.span = {parameter->text(), from->number(), to->number()};
}

void describe(Codec& codec, Shard& shard) {
  codec.required("index", shard.index);
  codec.required("count", shard.count);
  codec.field("suite", shard.suite);
  codec.field("settings", shard.settings);
  codec.field("environment", shard.environment);
  if (codec.input() && (shard.index < 1 || shard.index > shard.count)) {
    (*codec.input())["index"].must_be("from 1 to the count of shards");
  }
}

void describe(Codec& codec, Estimate& estimate) {
  codec.required("median", estimate.median);
  codec.field("interval", estimate.interval);
  if (codec.input()) (*codec.input())["median"].amount();
}

void describe(Codec& codec, ProcessRun& process) {
  codec.field("setup", process.setup);
  codec.field("first_call", process.first_call);
  codec.field("cold", process.cold);
  codec.field("warmup_calls", process.warmup_calls);
  codec.field("settled", process.settled);
  codec.field("calls_per_sample", process.calls_per_sample);
  times(codec, "samples", process.samples);
  times(codec, "cpu_samples", process.cpu_samples);
  times(codec, "gpu_samples", process.gpu_samples);
  times(codec, "kernel_samples", process.kernel_samples);
  times(codec, "launch_samples", process.launch_samples);
  codec.field("counter_samples", process.counter_samples);
  codec.field("peak_memory_bytes", process.peak_memory_bytes);
  codec.field("early_peak_bytes", process.early_peak_bytes);
  codec.field("disturbance", process.disturbance);
  codec.field("references", process.references);
}

void describe(Codec& codec, SampleSummary& summary) {
  codec.field("median", summary.median);
  codec.field("mean", summary.mean);
  codec.field("stddev", summary.stddev);
  codec.field("min", summary.min);
  codec.field("max", summary.max);
  codec.field("lower_quartile", summary.lower_quartile);
  codec.field("upper_quartile", summary.upper_quartile);
  codec.field("count", summary.count);
}

void describe(Codec& codec, Case& measured) {
  codec.required("id", measured.id);
  codec.field("named_by_harness", measured.named_by_harness);
  codec.field("own_clock", measured.own_clock);
  codec.field("output_digest", measured.output_digest);
  codec.field("steps", measured.steps);
  codec.field("whole_trace", measured.whole_trace);
  codec.field("suspect", measured.suspect);
  if (codec.input()) measured.scenario = measured.id.substr(0, measured.id.find('/'));
  codec.always("scenario", measured.scenario);
  codec.always("params", measured.params);
  codec.always("status", measured.status);
  codec.field("reason", measured.reason);
  codec.field("stderr_tail", measured.stderr_tail);
  codec.field("threshold", measured.threshold);
  codec.field("seconds", measured.seconds);
  codec.always("processes", measured.processes);
  codec.field("summaries", measured.summaries);
  codec.always("counters", measured.counters);
  codec.field("instruments", measured.instruments);
  codec.field("environment", measured.environment);
  codec.field("profile", measured.profile);
  codec.field("gpu", measured.gpu);
  codec.field("unavailable", measured.unavailable);
  codec.field("notes", measured.notes);
}

void describe(Codec& codec, Report& report) {
  describe_format(codec, report_format);
  codec.always("source", report.source);
  codec.always("partial", report.partial);
  codec.always("environment", report.environment);
  codec.field("shards", report.shards);
  codec.required("cases", report.cases);
  codec.always("findings", report.findings);
  codec.field("notes", report.notes);
}

}  // namespace slowdiff::json
