#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "reports/findings/causes/explain.hpp"
#include "reports/findings/causes/thresholds.hpp"

namespace slowdiff {

// One side's time per call.
struct TimeUse {
  double wall = 0;
  std::optional<double> cpu, kernel;
  double busy_cpus() const { return *cpu / wall; }
};

// A change of time, and where it went. Amounts are counted in the direction of the change, so
// that the same code explains time added and time saved.
struct TimeChange {
  const Case& base;
  const Case& head;
  double sign = 1;  // -1 where the head is faster
  double seconds = 0;
  Unit amount_unit = Unit::seconds;  // for a change of bytes or of a count, which has no split
  // Without a verdict the times may be noise, so a cause needs evidence that noise cannot give.
  bool decided = true;
  TimeUse base_use, head_use;
  // Parts of `seconds`. Where a file tells only CPU time, `user` holds all of that.
  double user = 0, kernel = 0, waiting = 0;
  // On a busy machine more work also waits longer for a CPU. That wait is charged to the work, so
  // it is included in `user` and `kernel`.
  double queued = 0;

  bool has_cpu() const { return base_use.cpu && head_use.cpu; }
  bool has_kernel() const { return base_use.kernel && head_use.kernel; }
  // The share of `user` and `kernel` that was spent on a CPU.
  double running_share() const { return queued > 0 ? 1 - queued / (user + kernel) : 1; }
  bool lost_parallelism() const;
  double growth(double in_base, double in_head) const { return sign * (in_head - in_base); }
  const Case& slow() const { return sign > 0 ? head : base; }
  const Case& fast() const { return sign > 0 ? base : head; }
  bool both_counted(const char* how) const;
  // How many times as large it is on the slower side.
  double factor(double in_base, double in_head) const;
  const char* unit() const { return head.steps.empty() ? "call" : "step"; }
  std::string amount_text(double amount) const { return format_quantity({amount, amount_unit}); }
  const char* verb() const { return sign > 0 ? "added" : "saved"; }
  // Ends the message with ", about 10 us of the 10.3 us added", and notes the same in the evidence.
  Finding charge(Finding found, double part) const;
};

TimeChange split_time(const ComparedCase& compared, const CaseDiff& diff, double base_seconds,
                      double head_seconds);

// "9 us in the kernel, 1.3 us in user code"; empty where CPU time is not known.
std::string describe_split(const TimeChange& change);

// "1.2 ms -> 3.4 ms", and the same with a plain "0" for what never ran.
std::string seconds_text(double base, double head);
std::string times_text(double base, double head);
// "3 -> 1.20 M"
std::string counts_text(double base, double head);

// One figure on both sides.
struct Moved {
  std::string name;
  double base = 0;
  double head = 0;

  double distance() const { return std::abs(head - base); }
};

// Those that grew in the direction of `sign`, the most first. A missing name counts as 0.
std::vector<Moved> grown(const Figures& base, const Figures& head, double sign);
std::optional<Moved> counter_of(const Case& base, const Case& head, const std::string& name);
double figure(const Figures& figures, const std::string& name);
double total(const std::vector<SampledStack>& stacks);

// The case's profile, or an empty one.
const Profile& profile_of(const Case& measured);

}  // namespace slowdiff
