// No harness says when its timer runs, but each says for how long it ran. So the timed calls are
// those whose samples add up to that time, on both sides.

#include "reports/findings/causes/timed_work.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "reports/findings/causes/time_change.hpp"
#include "reports/model/frames.hpp"

namespace slowdiff {
namespace {

constexpr double timer_tolerance = 1.15;        // between a harness's clock and our samples
constexpr std::size_t most_weighed_calls = 10;  // every subset of them is tried
constexpr std::size_t deepest_call = 6;
constexpr double slowest_fault_seconds = 5e-6;

using CallPath = std::vector<std::string>;  // outermost first
enum class Timer : std::uint8_t { unknown, runs, stopped };

CallPath path_of(const PlacedStack& stack, std::size_t depth) {
  CallPath path;
  for (const PlacedFrame& frame : stack.frames) {
    if (path.size() < depth && (path.empty() || path.back() != frame.place.function))
      path.push_back(frame.place.function);
  }
  return path;
}

// One side's probed run, in shares of its length.
struct ProbedShares {
  double least_timed = 0, most_timed = 1;
  std::map<Spent, double> seconds_each;  // of the amounts of placed stacks
  double seconds = 0;                    // without waits for a free CPU
  double stretch = 1;                    // of the run, by those waits

  explicit ProbedShares(const Profile& profile) {
    const double wall = figure(profile.totals, "wall_seconds");
    const double timed = figure(profile.totals, "timed_seconds");
    if (wall <= 0 || timed <= 0) return;
    least_timed = std::min(1.0, timed / wall) / timer_tolerance;
    most_timed = (timed + figure(profile.totals, "unreported_seconds")) / wall * timer_tolerance;

    std::map<Spent, double> sums;
    for (const PlacedStack& stack : profile.placed) sums[stack.spent] += stack.amount;
    const double user = total(profile.stacks);
    const double cpu = std::max(user, figure(profile.totals, "cpu_seconds"));
    const double calls = std::min(cpu - user, sums[Spent::syscall]);
    const double waits = std::clamp(wall - cpu, 0.0, sums[Spent::wait]);
    const double faults =
        std::min(cpu - user - calls, sums[Spent::page_fault] * slowest_fault_seconds);
    seconds = cpu + waits;
    if (seconds > 0) stretch = std::max(1.0, wall / seconds);
    for (const auto& [spent, part] : {std::pair(Spent::user, sums[Spent::user]),
                                      {Spent::syscall, calls},
                                      {Spent::page_fault, faults},
                                      {Spent::wait, waits}}) {
      if (part > 0) seconds_each[spent] = part / sums[spent];
    }
  }

  // Waits for a free CPU may all fall outside the timed work, as when Go stops its world.
  void allow_for_uneven_load() { most_timed *= stretch; }

  double of(const PlacedStack& stack) const {
    const auto each = seconds_each.find(stack.spent);
    return each != seconds_each.end() && seconds > 0 ? stack.amount * each->second / seconds : 0;
  }
};

using BothShares = std::array<ProbedShares, 2>;
using WeighedCall = std::pair<CallPath, std::array<double, 2>>;

std::vector<WeighedCall> heaviest_calls(const std::array<Case, 2>& cases, const BothShares& shares,
                                        std::size_t depth) {
  std::map<CallPath, std::array<double, 2>> sums;
  for (const int side : {0, 1}) {
    for (const PlacedStack& stack : cases[side].profile->placed)
      sums[path_of(stack, depth)][side] += shares[side].of(stack);
  }
  std::vector<WeighedCall> calls(sums.begin(), sums.end());
  std::ranges::stable_sort(calls, std::greater{},
                           [](const WeighedCall& call) { return call.second[0] + call.second[1]; });
  calls.resize(std::min(calls.size(), most_weighed_calls));
  return calls;
}

// What all the choices of timed calls that fit agree on. Empty if none fits.
std::map<CallPath, Timer> timers_of(const std::vector<WeighedCall>& calls,
                                    const BothShares& shares) {
  const auto fits = [&](unsigned chosen, int side) {
    double least = 0, most = 1;  // what lies in none of the calls may be timed or not
    for (std::size_t i = 0; i < calls.size(); ++i) {
      if ((chosen >> i & 1) != 0) {
        least += calls[i].second[side];
      } else {
        most -= calls[i].second[side];
      }
    }
    return least <= shares[side].most_timed && most >= shares[side].least_timed;
  };
  std::map<CallPath, Timer> timers;
  for (unsigned chosen = 0; chosen < 1U << calls.size(); ++chosen) {
    if (!fits(chosen, 0) || !fits(chosen, 1)) continue;
    for (std::size_t i = 0; i < calls.size(); ++i) {
      const Timer timer = (chosen >> i & 1) != 0 ? Timer::runs : Timer::stopped;
      Timer& agreed = timers.try_emplace(calls[i].first, timer).first->second;
      if (agreed != timer) agreed = Timer::unknown;
    }
  }
  return timers;
}

std::vector<SampledStack> stacks_of(const Profile& profile) {
  std::vector<SampledStack> stacks;
  for (const PlacedStack& stack : profile.placed) {
    if (stack.spent != Spent::user) continue;
    const CallPath path = path_of(stack, SIZE_MAX);
    const auto library = profile.libraries.find(path.back());
    stacks.push_back(
        {path, library == profile.libraries.end() ? "" : library->second, stack.amount});
  }
  return stacks;
}

// System calls and page faults are kept as far as they lie under the timed calls.
void keep_timed_events(Profile& profile, const auto& timer_of) {
  Figures all, timed;
  std::set<std::string> functions;
  for (const PlacedStack& stack : profile.placed) {
    all[stack.syscall] += stack.amount;
    if (timer_of(stack) != Timer::runs) continue;
    timed[stack.syscall] += stack.amount;
    for (const PlacedFrame& frame : stack.frames) functions.insert(frame.place.function);
  }
  std::erase_if(profile.page_faults, [&](auto& entry) { return !functions.contains(entry.first); });
  for (Figures* figures :
       {&profile.syscalls, &profile.kernel_seconds, &profile.waiting_seconds, &profile.blocks}) {
    std::erase_if(*figures, [&](auto& entry) { return !timed.contains(entry.first); });
    for (auto& [name, value] : *figures) value *= timed[name] / all[name];
  }
}

// Work that may be timed or not stays, without its name, so that its growth is laid on nothing
// else. Returns the share of the timed calls in what is left.
double keep_timed(Profile& profile, const ProbedShares& shares, const auto& timer_of) {
  keep_timed_events(profile, timer_of);
  const double unplaced = total(profile.stacks) - total(stacks_of(profile));
  double timed = 0, left = 1, waits = 0;
  std::vector<PlacedStack> kept;
  for (PlacedStack& stack : profile.placed) {
    const Timer timer = timer_of(stack);
    if (timer == Timer::stopped) {
      left -= shares.of(stack);
      continue;
    }
    if (timer == Timer::runs) timed += shares.of(stack);
    if (timer == Timer::unknown) stack.frames = {{.place = {omitted_frame}}};
    if (stack.spent == Spent::wait) waits += shares.of(stack);
    kept.push_back(std::move(stack));
  }
  if (unplaced > 0) kept.push_back({.frames = {{.place = {omitted_frame}}}, .amount = unplaced});
  profile.placed = merged(std::move(kept));
  profile.sites = sites_of(profile.placed);
  profile.stacks = stacks_of(profile);
  profile.totals = {{"cpu_seconds", (left - waits) * shares.seconds},
                    {"wall_seconds", left * shares.seconds}};
  return left > 0 ? timed / left : 0;
}

}  // namespace

std::optional<std::array<Case, 2>> without_untimed_work(const Case& base, const Case& head) {
  if (!base.profile || !head.profile || base.own_clock || head.own_clock) return std::nullopt;
  BothShares shares{ProbedShares(*base.profile), ProbedShares(*head.profile)};
  if (shares[0].most_timed >= 1 && shares[1].most_timed >= 1) return std::nullopt;

  std::array cases{base, head};
  std::map<CallPath, Timer> timers;
  std::size_t depth = 0;
  const auto search = [&] {
    for (depth = 0; timers.empty() && depth < deepest_call;)
      timers = timers_of(heaviest_calls(cases, shares, ++depth), shares);
  };
  search();
  if (timers.empty()) {
    std::ranges::for_each(shares, &ProbedShares::allow_for_uneven_load);
    if (shares[0].most_timed >= 1 && shares[1].most_timed >= 1) return std::nullopt;
    search();
  }
  const auto timer_of = [&](const PlacedStack& stack) {
    const auto found = timers.find(path_of(stack, depth));
    return found == timers.end() ? Timer::unknown : found->second;
  };
  const double known = std::max(keep_timed(*cases[0].profile, shares[0], timer_of),
                                keep_timed(*cases[1].profile, shares[1], timer_of));
  if (known < majority) {
    for (Case& side : cases) side.profile.reset();
    cases[1].unavailable["timer"] =
        "the benchmark also works while its timer is stopped, and the probes cannot tell which of "
        "its work is timed";
  }
  return cases;
}

}  // namespace slowdiff
