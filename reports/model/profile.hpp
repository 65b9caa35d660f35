#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "reports/model/environment.hpp"
#include "reports/model/places.hpp"
#include "reports/model/source_code.hpp"

namespace slowdiff {

inline double total(const std::map<std::string, double>& figures) {
  double sum = 0;
  for (const auto& [name, value] : figures) sum += value;
  return sum;
}

struct SampledStack {
  std::vector<std::string> frames;  // outermost first
  std::string library;              // of the innermost frame
  double seconds = 0;
};

// How two builds of a program compare, with addresses disregarded.
struct MachineCodeDiff {
  std::map<std::string, std::int64_t> same;  // functions, and how many bytes further on they lie
  std::set<std::string> changed;             // functions and variables that both builds have
};

// What the probe pass saw in the whole process tree. Every figure is per call. Probes slow the
// work down, so these times name causes and weigh them; the timed pass says how large they are.
struct Profile {
  // Each of these is by the name of the system call.
  std::map<std::string, double> syscalls;
  std::map<std::string, double> kernel_seconds;   // on a CPU inside it
  std::map<std::string, double> waiting_seconds;  // holding the work up, and not for a busy thread
  std::map<std::string, double> blocks;           // how often it gave up the CPU
  // "all"; "cut_short", where there were too many to count and `syscalls` holds lower bounds;
  // "reads_and_writes", where ptrace is forbidden; or empty, where none was counted.
  std::string syscalls_counted;

  std::vector<SampledStack> stacks;  // time outside the kernel, the longest first
  std::vector<SampledStack> python_stacks;
  // What one sample adds to a stack's seconds, which gives their error. Absent if none was taken.
  std::optional<double> sample_seconds, python_sample_seconds;
  // For each sampled function that lies in a shared library or a Python package, its key in the
  // environment: "library.libc", "package.torch".
  std::map<std::string, std::string> libraries;
  // By the function that touched the page.
  std::map<std::string, double> page_faults;
  // Of the sampled pass: "wall_seconds", "cpu_seconds" and "page_faults", and where the machine
  // counts them "instructions", "cycles", "cache_misses" and "branch_misses". Under a harness:
  // "timed_seconds", which it reported for that pass, and "unreported_seconds", the most that its
  // warm-up can have added.
  std::map<std::string, double> totals;
  std::vector<Site> sites;
  // The versions of the Python packages beside those that were sampled.
  Environment packages;
  // The share of native samples under each of Python's extensions, by its path in its installation.
  std::map<std::string, double> extensions;

  // These are not stored, and serve to find the changed code of a pair.
  std::vector<PlacedStack> placed;
  SampledSources sources;
  std::set<std::string> sampled_files;          // programs and libraries
  std::optional<MachineCodeDiff> machine_code;  // in the head, if both sides were run alike
  std::string python;                           // the interpreter that ran
  std::set<std::string> site_folders;           // where its packages lie
  std::set<std::string> python_files;  // that a command read, if it was too short to be sampled
};

}  // namespace slowdiff
