#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reports/model/environment.hpp"
#include "reports/model/finding.hpp"
#include "reports/model/gpu_activity.hpp"
#include "reports/model/params.hpp"
#include "reports/model/profile.hpp"

namespace slowdiff {

// Times are seconds per call, sizes bytes. What was not measured is absent, never zero.

struct Interval {
  double low = 0;
  double high = 0;
};

struct Estimate {
  double median = 0;
  std::optional<Interval> interval;
};

using Figures = std::map<std::string, double>;

// One fresh worker process: the unit of replication.
struct ProcessRun {
  std::optional<double> setup, first_call;
  Figures cold;  // one-off costs: "context", "handle", "first_launch"
  std::optional<std::uint64_t> warmup_calls;
  std::optional<bool> settled;
  std::optional<std::uint64_t> calls_per_sample;
  std::optional<double> timed_calls;  // in all, where samples differ in length; not stored
  std::vector<double> samples, cpu_samples, gpu_samples, launch_samples;
  std::vector<double> kernel_samples;  // by CUPTI, and so never from the calls that gave `samples`
  std::map<std::string, std::vector<double>> counter_samples;
  std::optional<std::uint64_t> peak_memory_bytes;
  // After two calls. This one is compared, since a quicker side makes more calls in all.
  std::optional<std::uint64_t> early_peak_bytes;
  // The share of its samples' time that went to other processes or to the hypervisor.
  std::optional<double> disturbance;
  // The time of fixed "compute" work done beside it, which shows the machine's drift,
  // and "load": how many times as long other programs make a computation take.
  Figures references;
};

// All that some imported files keep of their samples.
struct SampleSummary {
  std::optional<double> median, mean, stddev, min, max, lower_quartile, upper_quartile;
  std::optional<std::uint64_t> count;
  std::optional<std::uint64_t> calls_per_sample;  // not stored
};

struct KernelCode;

enum class Status { ok, skipped, failed };

struct Case {
  std::string id;
  bool named_by_harness = false;  // its id is a benchmark's name, not a command or a statement
  std::string scenario;
  Params params;
  Status status = Status::ok;
  std::string reason;               // unless ok
  std::string stderr_tail;          // of a failed case
  std::optional<double> threshold;  // the scenario's own

  std::optional<Estimate> seconds;
  bool own_clock = false;     // the benchmark reports a time of its choice, such as a device's
  std::string output_digest;  // of a command's standard output, if every run printed the same
  std::string steps;          // what ends a step, if its times are those of steps
  bool whole_trace = false;   // its time is the span of a trace that has no steps
  std::string suspect;        // why its time probably does not measure what was meant
  bool was_untimed = false;   // its harness ran it, and wrote no time; not stored
  std::vector<ProcessRun> processes;
  // By metric ("wall", "cpu", "gpu", "memory" or a counter), where there are no samples.
  std::map<std::string, SampleSummary> summaries;
  // Per call: "user_seconds", "system_seconds", "run_queue_seconds", "page_faults",
  // "major_page_faults", "context_switches", "voluntary_context_switches", "syscalls".
  // Rates: "bytes_per_second", "items_per_second", "flop_per_second". And the workload's own.
  Figures counters;
  std::map<std::string, std::string> instruments;  // of what slowdiff has counted, by metric

  Environment environment;  // what this workload loaded and was given
  std::optional<Profile> profile;
  std::optional<GpuActivity> gpu;
  // These two are not stored. The machine code that the case stands for, and in the head of a pair,
  // how each kernel's code differs from the base's: in no finding, if it is the same.
  std::shared_ptr<const KernelCode> code;
  std::map<std::string, std::vector<Finding>> code_changes;
  // What could not be measured ("syscalls", "stacks", "gpu"), why, and how to allow it.
  std::map<std::string, std::string> unavailable;
  std::vector<std::string> notes;
};

// By name: commits, and digests of options such as "--set".
using ShardSettings = std::map<std::string, std::string>;

struct Shard {
  int index = 1;  // from 1
  int count = 1;
  // The same in every shard of one suite, so that shards of different suites are not merged.
  std::string suite;
  ShardSettings settings;   // they must agree on these too
  Environment environment;  // set by merge
};

struct Report {
  // "slowdiff", or the tool whose file was imported.
  std::string source = "slowdiff";
  bool partial = false;
  Environment environment;
  std::vector<Shard> shards;  // one after --shard, all of them after merge
  std::vector<Case> cases;
  std::vector<Finding> findings;
  std::vector<std::string> notes;
  // These two are not stored. How the tool of an imported file can keep more samples, and which
  // files of a folder were not read.
  std::optional<std::string_view> more_samples;
  std::string left_out;
};

}  // namespace slowdiff
