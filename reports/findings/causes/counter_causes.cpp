#include "reports/findings/causes/counter_causes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "reports/findings/causes/thresholds.hpp"
#include "reports/model/gpu_counters.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

// About how many cycles of one multiprocessor each takes. Only their order of size matters.
constexpr double conflict_cycles = 1, sector_cycles = 3, local_request_cycles = 4;
constexpr double instruction_cycles = 0.4;  // four are issued at once, at best
// For each cycle of the FP64 pipe, since conversions to and from double use another, slower one.
constexpr double fp64_cycles = 4;
// For an export that lacks them.
constexpr double usual_hertz = 1.5e9, usual_multiprocessors = 100;

// A unit that is busier than the first limits a kernel, whatever its occupancy. Memory that is less
// busy than the second is not what it waits for.
constexpr double saturated_percent = 70, busy_percent = 35;
constexpr double least_counter_factor = 1.25, least_hit_points = 10;

struct SlowAndFast {
  double slow = 0, fast = 0;

  double growth() const { return slow - fast; }
  bool grew_clearly() const { return slow > least_counter_factor * fast; }
  bool fell_clearly() const { return fast > least_counter_factor * slow; }
};

std::string percent_text(double percent) {
  return fmt::format("{:.0f}%", percent);
}

class CounterCauses {
 public:
  CounterCauses(const Case& base, const Case& head, double base_seconds, double head_seconds)
      : is_slower_(head_seconds > base_seconds),
        slow_(is_slower_ ? head.counters : base.counters),
        fast_(is_slower_ ? base.counters : head.counters) {
    const auto [least, most] = std::minmax(base_seconds, head_seconds);
    const SlowAndFast cycles =
        both(gpu_counter::cycles).value_or(SlowAndFast{most * usual_hertz, least * usual_hertz});
    units_ = both(gpu_counter::multiprocessors)
                 .value_or(SlowAndFast{usual_multiprocessors, usual_multiprocessors});
    cycles_ = {cycles.slow * units_.slow, cycles.fast * units_.fast};
  }

  std::vector<Finding> find() && {
    // Otherwise it is the clock or the card that changed.
    if (cycles_.growth() <= 0 || cycles_.fast <= 0) return {};
    check_count(gpu_counter::bank_conflicts, conflict_cycles, "bank_conflicts",
                "bank conflicts in shared memory");
    check_count(gpu_counter::local_requests, local_request_cycles, "spills",
                "spills: requests to local memory");
    check_coalescing();
    check_fp64();
    check_divergence();
    // These also move as a side effect of those.
    if (found_.empty()) check_occupancy();
    if (found_.empty())
      check_count(gpu_counter::instructions, instruction_cycles, "instructions",
                  "instructions executed");
    if (found_.empty()) check_cache(gpu_counter::l2_hits, "L2");
    if (found_.empty()) check_cache(gpu_counter::l1_hits, "L1");
    std::ranges::stable_sort(found_, std::greater{}, &Weighed::first);
    std::vector<Finding> findings;
    for (auto& [weight, finding] : found_) findings.push_back(std::move(finding));
    return findings;
  }

 private:
  using Weighed = std::pair<double, Finding>;

  std::optional<SlowAndFast> both(const char* counter) const {
    if (!slow_.contains(counter) || !fast_.contains(counter)) return std::nullopt;
    return SlowAndFast{slow_.at(counter), fast_.at(counter)};
  }

  std::string sides_text(const SlowAndFast& figures, std::string (*text)(double)) const {
    return text(is_slower_ ? figures.fast : figures.slow) + " -> " +
           text(is_slower_ ? figures.slow : figures.fast);
  }

  // The share of the change that so many more cycles are, or that so large a factor is.
  double share_of_cycles(double cycles) const { return cycles / cycles_.growth(); }
  double share_of_factor(double factor) const {
    return std::log(factor) / std::log(cycles_.slow / cycles_.fast);
  }

  void add(double share, const char* cause, const char* counter, const SlowAndFast& figures,
           std::string message) {
    if (!(share >= telling_share)) return;
    Finding found{FindingKind::gpu_counter, std::move(message)};
    found.with("cause", cause).with("counter", counter);
    found.with("base", is_slower_ ? figures.fast : figures.slow)
        .with("head", is_slower_ ? figures.slow : figures.fast);
    found_.emplace_back(share, std::move(found));
  }

  void check_count(const char* counter, double cycles_each, const char* cause, const char* words) {
    const auto count = both(counter);
    if (!count || count->slow < slight_factor * count->fast) return;
    add(share_of_cycles(count->growth() * cycles_each), cause, counter, *count,
        fmt::format("{} {}", words, sides_text(*count, format_count)));
  }

  void check_coalescing() {
    if (const auto busy = both(gpu_counter::memory_busy); busy && busy->slow < busy_percent) return;
    const auto sectors = both(gpu_counter::sectors), requests = both(gpu_counter::requests);
    const auto excess = both(gpu_counter::excess_sectors);
    // Wider accesses have more sectors each, but then there are fewer of them.
    if (sectors && requests && requests->slow > 0 && requests->fast > 0 &&
        sectors->grew_clearly()) {
      const SlowAndFast each{sectors->slow / requests->slow, sectors->fast / requests->fast};
      if (each.grew_clearly() && (!excess || excess->grew_clearly())) {
        return add(share_of_cycles(sectors->growth() * sector_cycles), "uncoalesced_access",
                   "sectors_per_request", each,
                   "uncoalesced access to global memory: sectors a request " +
                       sides_text(each, format_count));
      }
    }
    // More of the same accesses waste more too.
    const auto instructions = both(gpu_counter::instructions);
    if (excess && instructions &&
        excess->slow * instructions->fast <=
            least_counter_factor * excess->fast * instructions->slow)
      return;
    check_count(gpu_counter::excess_sectors, sector_cycles, "uncoalesced_access",
                "uncoalesced access to global memory: excess sectors");
  }

  void check_fp64() {
    const auto busy = both(gpu_counter::fp64);
    if (!busy || !busy->grew_clearly()) return;
    const double added = (busy->slow * cycles_.slow - busy->fast * cycles_.fast) / 100;
    add(share_of_cycles(added * fp64_cycles), "fp64_pipe", gpu_counter::fp64, *busy,
        "double precision: use of the FP64 pipe " + sides_text(*busy, percent_text));
  }

  void check_divergence() {
    const auto threads = both(gpu_counter::threads_per_warp),
               instructions = both(gpu_counter::instructions);
    if (!threads || !threads->fell_clearly() || (instructions && !instructions->grew_clearly()))
      return;
    const double share =
        instructions ? share_of_cycles(instructions->growth() * instruction_cycles) : 1;
    add(std::min(share, share_of_factor(threads->fast / threads->slow)), "divergence",
        gpu_counter::threads_per_warp, *threads,
        "divergence: active threads a warp " + sides_text(*threads, format_count));
  }

  void check_occupancy() {
    auto occupancy = both(gpu_counter::occupancy);
    if (!occupancy) return;
    for (const char* counter : {gpu_counter::compute_busy, gpu_counter::memory_busy}) {
      if (const auto busy = both(counter); busy && busy->slow > saturated_percent) return;
    }
    std::string remark;
    // The profiler leaves out the multiprocessors that got no block.
    if (const auto blocks = both(gpu_counter::blocks);
        blocks && blocks->slow < units_.slow && blocks->fell_clearly()) {
      occupancy->slow *= blocks->slow / units_.slow;
      occupancy->fast *= std::min(1.0, blocks->fast / units_.fast);
      remark = fmt::format(", with {} blocks for {} multiprocessors",
                           sides_text(*blocks, plain_number), units_.slow);
    }
    if (!occupancy->fell_clearly()) return;
    add(share_of_factor(occupancy->fast / occupancy->slow), "occupancy", gpu_counter::occupancy,
        *occupancy, "occupancy " + sides_text(*occupancy, percent_text) + remark);
  }

  void check_cache(const char* counter, const char* cache) {
    const auto hits = both(counter);
    if (!hits || -hits->growth() < least_hit_points) return;
    add(share_of_factor((100 - hits->slow) / std::max(100 - hits->fast, 1.0)), "cache_hits",
        counter, *hits, fmt::format("{} cache hits {}", cache, sides_text(*hits, percent_text)));
  }

  bool is_slower_;
  const Figures &slow_, &fast_;
  SlowAndFast units_, cycles_;  // the multiprocessors, and the cycles of all of them
  std::vector<Weighed> found_;
};

}  // namespace

std::vector<Finding> counter_causes(const Case& base, const Case& head, double base_seconds,
                                    double head_seconds) {
  return CounterCauses(base, head, base_seconds, head_seconds).find();
}

}  // namespace slowdiff
