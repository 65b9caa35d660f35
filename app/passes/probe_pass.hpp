#pragma once

#include <deque>

#include "probes/process/probed_process.hpp"
#include "reports/model/report.hpp"

namespace slowdiff {

// Where the timed runs say that a change lies. Slow probes begin there.
struct ProbeLead {
  std::string python;  // the interpreter, if one is known to run
  bool is_user_time = true;
};

// Fills a case's profile, with a fresh process for each probe.
class ProbePass {
 public:
  // Each probe watches for about `seconds`.
  ProbePass(ProbeTarget target, double seconds, const std::optional<ProbeLead>& lead,
            Case& measured);

  // Takes the next probe, or without a lead all of them. Returns whether any is left.
  bool advance();

 private:
  enum class Probe { python, python_waits, syscalls, stacks };

  void take(Probe probe);
  void take_python();
  bool runs_python() const;
  bool waits() const;
  void record() const;

  ProbeTarget target_;
  const double seconds_;
  const bool is_led_, is_python_worker_;
  Case& measured_;
  std::deque<Probe> left_;
  Profile profile_;
  ProbeResult syscalls_, stacks_;
  std::set<std::string> code_files_;
  bool has_sampled_python_ = false;
};

void record_probes(Profile profile, ProbeResult stacks, ProbeResult syscalls, Case& measured);

}  // namespace slowdiff
