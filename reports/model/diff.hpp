#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reports/model/metric.hpp"

namespace slowdiff {

enum class Verdict { slower, faster, same, inconclusive, added, removed, failed, skipped };

inline bool is_change(Verdict verdict) {
  return verdict == Verdict::slower || verdict == Verdict::faster;
}

// A key of the environment, or a parameter, that differs. A side that lacks it is absent.
struct Change {
  std::string key;
  std::optional<std::string> base, head;
};

// One stack of the differential flame graph, in seconds per call.
struct StackChange {
  std::vector<std::string> frames;  // outermost first
  double base = 0;
  double head = 0;
};

// Time against step, within one process. A point stands for the calls up to the next.
struct Course {
  std::vector<double> steps, seconds;
};

struct CaseDiff {
  std::string id;
  std::string base_id;  // if it is not `id`
  bool named_by_harness = false;
  Verdict verdict = Verdict::inconclusive;
  // Why it failed, was skipped, has no ratio or is inconclusive.
  std::string reason;
  bool lost = false;  // the base ran it, and the head skipped it or stopped short of it
  // It probably did not measure what was meant; `notes` say why, and the remedy.
  bool suspect = false;
  bool unresolved = false;      // inconclusive, with an estimate that is too bad to pass
  bool output_differs = false;  // each side printed the same in every run, but not as the other
  bool accepted = false;        // its slowdown is meant, and passes the gate

  // Of an entry of `metrics`, and where a case has no time and is gated on what it has.
  std::optional<Metric> metric;
  bool is_gated = true, is_asked_for = false;  // likewise
  std::vector<CaseDiff> metrics;               // besides the first
  std::optional<double> base, head;
  std::optional<double> ratio;  // head over base
  std::optional<Interval> interval;
  std::string statistic = "typical";  // or "mean"
  double threshold = 0.05;
  std::optional<double> resolution;     // the smallest change that this data could show: 0.08 is 8%
  std::optional<std::uint64_t> pairs;   // of a paired comparison
  std::optional<double> budget_needed;  // seconds that would likely decide an inconclusive one

  std::vector<Change> params;
  std::vector<Finding> findings;
  std::vector<std::string> notes;

  // For drawing. Quantiles are evenly spaced from the least sample to the greatest.
  std::vector<double> base_quantiles, head_quantiles;
  std::optional<Course> base_course, head_course;
  std::vector<StackChange> stacks;
  std::vector<std::string> library_frames;  // those of `stacks` that are not the user's own
  std::optional<GpuActivity> base_gpu, head_gpu;
};

// The id of the only case of a diff whose commits did not build.
inline constexpr const char* build_case_id = "build";

// How each side of --git came by its build: "built" or "kept".
struct Builds {
  std::string base, head;
};

struct Diff {
  Verdict verdict = Verdict::same;
  std::string base_name, head_name;  // files, commands, settings or commits
  double threshold = 0.05;
  Metric metric;
  bool partial = false;
  std::vector<Shard> shards;
  std::vector<CaseDiff> cases;
  std::vector<Change> environment;
  std::vector<std::string> notes;
  std::optional<Builds> builds;
  std::string command;  // that repeats the comparison, as a shell takes it
  // Where the head's forge shows a finding's source, by "file:line".
  std::map<std::string, std::string> source_links;
};

struct BisectStep {
  std::string commit, subject;
  std::string outcome;  // "good", "slow" or "skipped"
  std::string reason;
  std::optional<double> ratio;  // over the good end
};

struct Bisection {
  std::optional<std::string> commit;  // the full hash; absent if none can be named
  std::string subject;
  std::string reason;                   // why none is named, or what limits the answer
  std::vector<std::string> candidates;  // where commits that do not build hide the culprit
  bool of_environments = false;  // it searched their differences, and its steps have no commit
  std::vector<Change> culprits;  // among those
  std::vector<BisectStep> steps;
  Diff diff;  // the culprit against its parent, or else the two ends

  bool names_a_cause() const { return commit || !culprits.empty(); }
};

}  // namespace slowdiff
