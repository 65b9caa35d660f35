#include "reports/findings/causes/stack_changes.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "reports/findings/causes/matching_names.hpp"

namespace slowdiff {
namespace {

// What turns one side's sampled seconds into seconds of its timed pass.
double scale_of(const Profile& profile, const TimeUse& use, StackChanges::Language language) {
  if (!use.cpu) return 1;
  double sampled = figure(profile.totals, "cpu_seconds");
  if (language == StackChanges::Language::python) {
    sampled = probed_python_seconds(profile, total(profile.python_stacks));
  }
  return sampled > 0 ? *use.cpu / sampled : 1;
}

// A command may be too brief to be sampled. It may then have spent all of its time on any line,
// which matters little only beside a far longer one.
bool can_compare_python(const TimeChange& change) {
  const auto is_brief = [](const Case& side) {
    return side.unavailable.contains("python_stacks") && side.profile->python_stacks.empty();
  };
  const double fast = std::min(change.base_use.wall, change.head_use.wall);
  return !is_brief(change.slow()) &&
         (!is_brief(change.fast()) || change.seconds > sure_factor * fast);
}

// The programs without symbols that only `one` side ran.
std::set<std::string> own_stripped_programs(const Profile& one, const Profile& other) {
  std::set<std::string> frames;
  for (const SampledStack& stack : one.stacks) {
    if (stack.library.empty() && stack.frames.back().starts_with('['))
      frames.insert(stack.frames.back());
  }
  for (const SampledStack& stack : other.stacks) frames.erase(stack.frames.back());
  return frames;
}

}  // namespace

StackChanges::StackChanges(const TimeChange& change, Language language)
    : base_(profile_of(change.base)), head_(profile_of(change.head)), sign_(change.sign) {
  const bool python = language == Language::python;
  const auto stacks = python ? &Profile::python_stacks : &Profile::stacks;
  const auto sample = python ? &Profile::python_sample_seconds : &Profile::sample_seconds;
  sampled_ = base_.*sample && head_.*sample;
  if (python && sampled_) sampled_ = can_compare_python(change);
  if (!sampled_) return;
  const SampledTime scale{scale_of(base_, change.base_use, language),
                          scale_of(head_, change.head_use, language)};
  one_sample_ = {*(base_.*sample) * scale.base, *(head_.*sample) * scale.head};
  // Such code is named after its file, and two builds of one program seldom share that name.
  const std::set<std::string> old_name = own_stripped_programs(base_, head_);
  const std::set<std::string> new_name = own_stripped_programs(head_, base_);
  std::map<std::string, std::string> new_names;
  if (!python) new_names = matching_names(base_.stacks, head_.stacks);
  if (old_name.size() == 1 && new_name.size() == 1)
    new_names[*old_name.begin()] = *new_name.begin();
  for (SampledStack stack : base_.*stacks) {
    for (std::string& frame : stack.frames) {
      if (new_names.contains(frame)) frame = new_names[frame];
    }
    add(stack, &SampledTime::base, scale.base);
  }
  for (const SampledStack& stack : head_.*stacks) add(stack, &SampledTime::head, scale.head);
}

void StackChanges::add(const SampledStack& stack, double SampledTime::* side, double scale) {
  const std::vector<std::string>& frames = stack.frames;
  if (frames.empty()) return;
  const double seconds = stack.seconds * scale;
  all_.*side += seconds;
  stacks_[frames].*side += seconds;
  libraries_[stack.library].*side += seconds;

  const auto innermost_own = [&](std::size_t end) {
    while (end > 0 && is_runtime(frames[end - 1], library_of(frames[end - 1]))) --end;
    return end > 0 && frames[end - 1] != omitted_frame ? end : 0;
  };
  std::size_t own = innermost_own(frames.size());
  if (own == 0) own = frames.size();
  FunctionTime& function = functions_[frames[own - 1]];
  function.own.*side += seconds;
  if (own < frames.size()) function.runtime_calls[frames[own]].*side += seconds;
  if (const std::size_t caller = innermost_own(own - 1)) {
    function.callers[frames[caller - 1]].*side += seconds;
  }
}

double StackChanges::error(const SampledTime& time) const {
  // Binomial, with one sample to spare for a function that was never or always seen.
  const auto variance = [](double seconds, double all, double sample) {
    return (seconds * std::max(0.0, all > 0 ? 1 - seconds / all : 1) + sample) * sample;
  };
  return std::sqrt(variance(time.base, all_.base, one_sample_.base) +
                   variance(time.head, all_.head, one_sample_.head));
}

double StackChanges::certainty(const SampledTime& time) const {
  return growth(time) / error(time);
}

double StackChanges::certainty_of_share(const SampledTime& time) const {
  if (all_.base <= 0 || all_.head <= 0) return 0;
  return growth({time.base * all_.head / all_.base, time.head}) / error(time);
}

std::vector<std::string> StackChanges::ranked(const SampledByName& times) const {
  std::vector<std::string> names;
  for (const auto& [name, time] : times) {
    if (growth(time) > 0) names.push_back(name);
  }
  const auto growth_of = [&](const std::string& name) { return growth(times.at(name)); };
  std::ranges::stable_sort(names, std::greater{}, growth_of);
  return names;
}

std::string StackChanges::main_part(const SampledByName& parts, const SampledTime& whole) const {
  const std::vector<std::string> names = ranked(parts);
  return !names.empty() && growth(parts.at(names[0])) > majority * growth(whole) ? names[0] : "";
}

std::pair<std::string, SampledTime> StackChanges::common_caller() const {
  SampledByName inclusive;
  std::map<std::string, std::size_t> depth;
  for (const auto& [frames, time] : stacks_) {
    std::set<std::string> seen;  // a recursive function counts once
    for (const std::string& frame : frames) {
      if (frame == omitted_frame || is_runtime(frame, library_of(frame))) continue;
      if (!seen.insert(frame).second) continue;
      inclusive[frame].base += time.base;
      inclusive[frame].head += time.head;
      depth[frame] = std::max(depth[frame], seen.size());
    }
  }
  std::pair<std::string, SampledTime> deepest;
  for (const auto& [name, time] : inclusive) {
    if (growth(time) < dominant_share * growth(all_) || is_interpreter_loop(name)) continue;
    if (deepest.first.empty() || depth[name] > depth[deepest.first]) deepest = {name, time};
  }
  return deepest;
}

std::string StackChanges::library_of(const std::string& function) const {
  for (const Profile* profile : {&head_, &base_}) {
    const auto found = profile->libraries.find(function);
    if (found != profile->libraries.end()) return found->second;
  }
  return "";
}

SampledByName StackChanges::own_times() const {
  SampledByName times;
  for (const auto& [name, function] : functions_) {
    if (name != omitted_frame) times[name] = function.own;
  }
  return times;
}

std::vector<StackChange> StackChanges::heaviest(std::size_t most) const {
  std::vector<StackChange> stacks;
  stacks.reserve(stacks_.size());
  for (const auto& [frames, time] : stacks_) stacks.push_back({frames, time.base, time.head});
  const auto weight = [](const StackChange& stack) { return std::max(stack.base, stack.head); };
  std::ranges::stable_sort(stacks, std::greater{}, weight);
  if (stacks.size() <= most) return stacks;
  StackChange rest{.frames = {omitted_frame}};
  for (; stacks.size() >= most; stacks.pop_back()) {
    rest.base += stacks.back().base;
    rest.head += stacks.back().head;
  }
  stacks.push_back(std::move(rest));
  return stacks;
}

double probed_python_seconds(const Profile& profile, double sampled) {
  // They come from a run of their own, which may have been faster. A larger gap is other code's.
  const double all = figure(profile.totals, "cpu_seconds");
  return sampled > dominant_share * all ? sampled : all;
}

std::string library_name(const std::string& key) {
  return key.substr(key.find('.') + 1);
}

bool is_interpreter_loop(const std::string& function) {
  return function.starts_with("_PyEval_") || function.starts_with("[python") ||
         function.starts_with("[libpython");
}

bool has_separate_hot_function(const ProbedChange& change) {
  const auto largest = [](const StackChanges& stacks) -> std::pair<std::string, double> {
    const SampledByName times = stacks.own_times();
    const std::vector<std::string> names = stacks.ranked(times);
    if (names.empty() || stacks.growth(stacks.all()) <= 0) return {"", 0};
    return {names[0], stacks.growth(times.at(names[0])) / stacks.growth(stacks.all())};
  };
  if (change.python) {
    // Python samples cover kernel time too, so a function that holds them all makes the calls.
    constexpr double all_samples = 0.85;
    const double share = largest(change.python).second;
    return share > majority && share < all_samples;
  }
  if (!change.native) return true;
  const auto [name, share] = largest(change.native);
  return share > majority && !is_interpreter_loop(name);
}

}  // namespace slowdiff
