#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "probes/process/child.hpp"
#include "reports/model/profile.hpp"
#include "support/descriptor.hpp"

namespace slowdiff {

// A worker reads requests from the one descriptor and writes replies to the other.
inline constexpr int request_descriptor = 3;
inline constexpr int reply_descriptor = 4;

// Which processes of a worker's tree are the workload.
enum class Scope {
  whole_tree,     // the worker makes the calls itself
  children,       // each call is a fresh child, which the worker only starts and waits for
  lasting_child,  // each call is a step of one child, which the worker only listens to
};

// How to start a worker, and what one who watches it must know.
struct WorkerRecipe {
  ProcessSpec process;
  std::string requests;  // what to tell it first
  Scope scope = Scope::whole_tree;
  std::string harness_prefix;   // of the functions that call the workload, and are no part of it
  std::string sampler_request;  // has it sample an interpreter's stacks; empty if it cannot
  bool serves_several = false;  // it goes on to its next case after one is finished, or has ended
  std::shared_ptr<Descriptor> output;  // keeps open what `process` is given for its standard output
};

// A worker that runs one workload by itself, for a probe to watch. It sets up and warms up, then
// brackets each timed region with two write calls on reply_descriptor, one that starts "begin "
// and one that starts "end ". Resets and `before_each` fall between regions. Just before the first
// region it raises SIGURG, which tells a tracer that set-up is over.
struct ProbeTarget {
  WorkerRecipe worker;
  std::uint64_t calls_per_region = 1;
  std::uint64_t calls_before = 0;  // unwatched, to reach the calls that are slow
  std::string before_regions;      // more requests
  double seconds_per_call = 0;     // as timed, without probes
  double timeout_seconds = 60;
  std::string folder;          // where the workload runs
  std::vector<pid_t> servers;  // what `before` left running, whose work counts too
  bool runs_node = false;
  bool is_parallel = false;  // it keeps more than one CPU busy

  // These change the workload's own process, be that the worker or its child.
  void set_variable(const std::string& name, const std::string& value);
  void put_first_in_list(const std::string& name, const std::string& path);
  void wrap(const std::vector<std::string>& words);
  void hook_python();
};

// Regions follow each other until either limit is reached; there is always one.
struct ProbeLimits {
  double seconds = 0.2;
  std::uint64_t calls = UINT64_MAX;
  // For counting: just so many calls, in one region, with nothing that depends on a clock. A
  // rehearsal does all but the calls themselves.
  enum class Exactly { no, made, rehearsed } exactly = Exactly::no;
};

// In nanoseconds of CLOCK_MONOTONIC.
struct Region {
  std::uint64_t begin_ns = 0;
  std::uint64_t end_ns = 0;
  std::uint64_t calls = 0;
};

struct ProbeOutcome {
  std::vector<Region> regions;
  std::vector<SampledStack> python_stacks;  // totals over all regions
  std::string failure;                      // empty if the worker ended well

  double calls() const;
};

// What a probe has to say besides the profile that it fills.
struct ProbeResult {
  std::set<std::string> code_files;  // what the watched programs had mapped
  std::string unavailable;           // what is missing, why, and how to allow it
};

// The child is held before exec: attach to it, then release it.
class ProbedProcess {
 public:
  ProbedProcess(const ProbeTarget& target, const ProbeLimits& limits);

  Child& child() { return *child_; }
  // Whether the first region has begun.
  bool has_begun();
  // Waits for the worker until the target's time-out, ends its tree, and reads its marks.
  ProbeOutcome finish();

 private:
  Descriptor replies_ = make_memory_file();
  std::optional<Child> child_;
  double timeout_seconds_;
  std::string early_replies_;
};

}  // namespace slowdiff
