#pragma once

#include <map>
#include <string>
#include <vector>

#include "reports/findings/causes/nearest_code.hpp"
#include "reports/findings/causes/time_change.hpp"
#include "reports/model/frames.hpp"

namespace slowdiff {

// Sampled time on both sides, in seconds per call.
struct SampledTime {
  double base = 0;
  double head = 0;
};

using SampledByName = std::map<std::string, SampledTime>;

// A function's own time, with that of the C and C++ runtime functions that it calls.
struct FunctionTime {
  SampledTime own;
  SampledByName callers, runtime_calls;
};

// The two sides' samples, each scaled to its timed pass: that removes the cost of the probe, and
// the drift of the machine between two probe passes.
class StackChanges {
 public:
  enum class Language { native, python };
  StackChanges(const TimeChange& change, Language language);

  // False unless both sides were sampled.
  explicit operator bool() const { return sampled_; }
  double growth(const SampledTime& time) const { return sign_ * (time.head - time.base); }
  // Its growth in standard errors of sampling.
  double certainty(const SampledTime& time) const;
  // The same for its share of all samples, which a slower machine does not change.
  double certainty_of_share(const SampledTime& time) const;
  // Names by growth, the most first; those that did not grow are left out.
  std::vector<std::string> ranked(const SampledByName& times) const;
  // The name that holds over half of `whole`'s growth, or "".
  std::string main_part(const SampledByName& parts, const SampledTime& whole) const;
  // The innermost function whose callees hold most of the growth, and its time with them.
  std::pair<std::string, SampledTime> common_caller() const;
  std::string library_of(const std::string& function) const;

  const SampledTime& all() const { return all_; }
  const std::map<std::string, FunctionTime>& functions() const { return functions_; }
  SampledByName own_times() const;
  // By the key of the innermost frame's library; "" is the program itself.
  const SampledByName& libraries() const { return libraries_; }
  // The heaviest stacks, for drawing.
  std::vector<StackChange> heaviest(std::size_t most) const;

 private:
  void add(const SampledStack& stack, double SampledTime::* side, double scale);
  double error(const SampledTime& time) const;

  const Profile& base_;
  const Profile& head_;
  double sign_;
  bool sampled_ = false;
  SampledTime all_, one_sample_;
  std::map<std::vector<std::string>, SampledTime> stacks_;
  std::map<std::string, FunctionTime> functions_;
  SampledByName libraries_;
};

// A change of time with its stacks, which every cause reads.
struct ProbedChange : TimeChange {
  StackChanges native{*this, StackChanges::Language::native};
  StackChanges python{*this, StackChanges::Language::python};
  NearestCode nearest{base, head, sign};
};

// The CPU time that a profile's samples of Python stand for, if they add up to `sampled`.
double probed_python_seconds(const Profile& profile, double sampled);

// "libc" for "library.libc".
std::string library_name(const std::string& key);

// Whether one function that makes no system calls could hold the added user time by itself.
bool has_separate_hot_function(const ProbedChange& change);

bool is_interpreter_loop(const std::string& function);

}  // namespace slowdiff
