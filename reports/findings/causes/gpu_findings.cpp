#include "reports/findings/causes/gpu_findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "reports/findings/causes/time_change.hpp"
#include "reports/model/trace_names.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

constexpr double least_traced_share = 0.05;  // a trace is exact, so it can name less than samples
constexpr double least_difference = 0.1;     // the edges of a trace move counts per step by less
constexpr double enclosing_share = 0.8;      // of the change, for a range that holds its cause
constexpr std::size_t most_of_a_kind = 5;

struct PerCall {
  double count = 0, seconds = 0, self_seconds = 0, bytes = 0;
};

struct Item {
  std::string name;
  PerCall base, head;
  double moved = 0;  // seconds per call, positive where it went the way of the whole change
};

using List = std::vector<NamedTotal> GpuActivity::*;

bool differ(double base, double head) {
  return std::abs(head - base) > least_difference * std::max(base, head);
}

std::string times(const Item& item) {
  return times_text(item.base.seconds, item.head.seconds);
}

std::string counts(const Item& item) {
  return counts_text(item.base.count, item.head.count);
}

double gains(const std::vector<Item>& items) {
  double sum = 0;
  for (const Item& item : items) sum += std::max(0.0, item.moved);
  return sum;
}

double net(const std::vector<Item>& items) {
  double sum = 0;
  for (const Item& item : items) sum += item.moved;
  return sum;
}

// Scales down what moved the right way until it adds up to `seconds`: the rest was overlapped by
// other work, or only took the place of something that went.
void limit_to(std::vector<Item>& items, double seconds) {
  const double sum = gains(items);
  const double scale = sum > 0 ? std::clamp(seconds / sum, 0.0, 1.0) : 0;
  std::erase_if(items, [&](const Item& item) { return item.moved * scale <= 0; });
  for (Item& item : items) item.moved *= scale;
  std::ranges::stable_sort(items, std::greater{}, &Item::moved);
}

class TraceComparison {
 public:
  TraceComparison(const Case& base, const Case& head, double added_seconds)
      : base_(*base.gpu),
        head_(*head.gpu),
        unit_(head.scenario == "trace" && head_.calls > 1 ? "step" : "call"),
        direction_(added_seconds > 0 ? 1 : -1),
        change_seconds_(std::abs(added_seconds)) {}

  std::vector<Finding> findings() {
    if (base_.has_device_events && head_.has_device_events) {
      add_device_work();
      add_idle_time();
    } else {
      add_host_ranges();
    }
    std::ranges::stable_sort(findings_, std::greater{}, [](const Finding& f) { return *f.share; });
    // Tracing stretches a run, and totals are means where the verdict may rest on medians.
    double total = 0;
    for (const Finding& finding : findings_) total += *finding.share;
    for (Finding& finding : findings_) finish(finding, *finding.share / std::max(1.0, total));
    return std::move(findings_);
  }

 private:
  double moved(double GpuActivity::* total) const {
    return direction_ * (head_.*total / static_cast<double>(head_.calls) -
                         base_.*total / static_cast<double>(base_.calls));
  }

  std::vector<Item> items(List list) const {
    std::map<std::string_view, Item> by_name;
    for (const auto& [activity, side] : {std::pair{&base_, &Item::base}, {&head_, &Item::head}}) {
      const auto calls = static_cast<double>(activity->calls);
      for (const NamedTotal& total : activity->*list) {
        by_name[total.name].*side = {static_cast<double>(total.count) / calls,
                                     total.seconds / calls, total.self_seconds / calls,
                                     static_cast<double>(total.bytes) / calls};
      }
    }
    std::vector<Item> all;
    for (const auto& [name, item] : by_name) {
      const double seconds = direction_ * (item.head.seconds - item.base.seconds);
      all.push_back({std::string(name), item.base, item.head, seconds});
    }
    return all;
  }

  const PerCall& slower_side(const Item& item) const {
    return direction_ > 0 ? item.head : item.base;
  }

  bool matters(double seconds) const { return seconds >= least_traced_share * change_seconds_; }

  // Takes the items that deserve a finding of their own from the front of a ranked list.
  std::vector<Item> take_largest(std::vector<Item>& ranked) const {
    std::vector<Item> taken, left;
    for (Item& item : ranked) {
      const bool named = taken.size() < most_of_a_kind && item.name != other_names;
      (named && matters(item.moved) ? taken : left).push_back(std::move(item));
    }
    ranked = std::move(left);
    return taken;
  }

  Finding& add(FindingKind kind, std::string message, const Item& item) {
    findings_.push_back({kind, std::move(message), item.moved / change_seconds_});
    return findings_.back()
        .with("name", item.name)
        .with_sides("seconds", item.base.seconds, item.head.seconds)
        .with_sides("count", item.base.count, item.head.count);
  }

  void finish(Finding& finding, double share) const {
    finding.share = share;
    finding.message +=
        fmt::format(", about {} of the {} {}", format_seconds(share * change_seconds_),
                    format_seconds(change_seconds_), direction_ > 0 ? "added" : "saved");
    if (!base_.incomplete.empty() || !head_.incomplete.empty()) {
      finding.message += " (from an incomplete trace)";
    }
  }

  // Work that is missing from an incomplete trace may well have run.
  std::vector<Item> device_work(List list) const {
    std::vector<Item> work = items(list);
    std::erase_if(work, [&](const Item& item) {
      const GpuActivity& fewer = item.base.count < item.head.count ? base_ : head_;
      return item.base.count != item.head.count && !fewer.incomplete.empty();
    });
    return work;
  }

  void add_device_work() {
    std::vector<Item> kernels = device_work(&GpuActivity::kernels);
    std::vector<Item> copies = device_work(&GpuActivity::copies);
    const double kernel_net = std::max(0.0, net(kernels)), copy_net = std::max(0.0, net(copies));
    if (kernel_net + copy_net <= 0) return;
    const double exposed =
        std::min(1.0, moved(&GpuActivity::busy_seconds) / (kernel_net + copy_net));
    limit_to(kernels, kernel_net * exposed);
    limit_to(copies, copy_net * exposed);

    for (const Item& kernel : take_largest(kernels)) add_kernel(kernel);
    add_other_kernels(kernels);
    for (const Item& copy : take_largest(copies)) add_copy(copy);
  }

  void add_kernel(const Item& kernel) {
    std::string message =
        fmt::format("kernel {}: {} per {}", short_kernel_name(kernel.name), times(kernel), unit_);
    if (differ(kernel.base.count, kernel.head.count))
      message += " in " + counts(kernel) + " launches";
    add(FindingKind::gpu_kernel, std::move(message), kernel);
  }

  // As on another GPU, where every kernel changes a little.
  void add_other_kernels(const std::vector<Item>& kernels) {
    Item rest{.name = std::string(other_names), .moved = gains(kernels)};
    constexpr double vagueness = 4;  // a line that names no one kernel must account for more
    if (!matters(rest.moved / vagueness)) return;
    for (const Item& kernel : kernels) {
      for (const auto side : {&Item::base, &Item::head}) {
        (rest.*side).seconds += (kernel.*side).seconds;
        (rest.*side).count += (kernel.*side).count;
      }
    }
    add(FindingKind::gpu_kernel,
        fmt::format("{} kernels with smaller changes, led by {}: together {} per {}",
                    kernels.size(), short_kernel_name(kernels.front().name), times(rest), unit_),
        rest);
  }

  void add_copy(const Item& copy) {
    std::string message = fmt::format("{}: {} per {}", copy.name, times(copy), unit_);
    if (differ(copy.base.bytes, copy.head.bytes)) {
      message += " for " + format_bytes(copy.base.bytes) + " -> " + format_bytes(copy.head.bytes);
    }
    if (differ(copy.base.count, copy.head.count)) message += " in " + counts(copy) + " copies";
    add(FindingKind::gpu_transfer, std::move(message), copy)
        .with_sides("bytes", copy.base.bytes, copy.head.bytes);
  }

  // The time spent in a synchronisation is the time of the work that it waits for, so it proves
  // nothing. Its own cost is the idle time that follows, and only added calls can add that.
  std::vector<Item> costly_syncs() const {
    std::vector<Item> syncs = items(&GpuActivity::syncs);
    const std::vector<Item> stalls = items(&GpuActivity::stalls);
    for (Item& sync : syncs) {
      sync.moved = 0;
      const auto stall = std::ranges::find(stalls, sync.name, &Item::name);
      const double more_calls = direction_ * (sync.head.count - sync.base.count);
      if (stall == stalls.end() || more_calls <= 0 || !differ(sync.base.count, sync.head.count)) {
        continue;
      }
      sync.base.seconds = stall->base.seconds;
      sync.head.seconds = stall->head.seconds;
      const PerCall& slower = slower_side(sync);
      sync.moved = std::min(stall->moved, slower.seconds * more_calls / slower.count);
    }
    return syncs;
  }

  // A range that got longer, and not by waiting for the GPU, is the cause of the idle time in it
  // even where a synchronisation came first.
  double explained_by_ranges(const std::vector<Item>& idle) const {
    double waiting = 0;
    for (const Item& sync : items(&GpuActivity::syncs)) waiting += slower_side(sync).seconds;
    std::map<std::string, double> own_growth;
    for (const Item& range : items(&GpuActivity::ranges)) {
      const double self = direction_ * (range.head.self_seconds - range.base.self_seconds);
      own_growth[range.name] = std::max(self, range.moved - waiting);
    }
    double sum = 0;
    for (const Item& wait : idle) sum += std::max(0.0, std::min(wait.moved, own_growth[wait.name]));
    return sum;
  }

  void add_idle_time() {
    double left = moved(&GpuActivity::idle_seconds);
    std::vector<Item> idle = items(&GpuActivity::idle);
    std::vector<Item> syncs = costly_syncs();
    limit_to(syncs, left - explained_by_ranges(idle));
    for (const Item& sync : take_largest(syncs)) {
      left -= sync.moved;
      add(FindingKind::gpu_sync,
          fmt::format("{}: {} calls per {}, after which the GPU is idle for {}", sync.name,
                      counts(sync), unit_, times(sync)),
          sync);
    }

    limit_to(idle, left);
    for (const Item& wait : take_largest(idle)) {
      std::string cause = "waiting for " + wait.name;
      if (wait.name == idle_outside_ranges) cause = "waiting for host code outside any range";
      if (wait.name == idle_with_work_queued) cause = "between launches that were already queued";
      add(FindingKind::gpu_idle, fmt::format("GPU idle, {}: {} per {}", cause, times(wait), unit_),
          wait);
    }
  }

  // Blames the ranges' own time, or else the tightest range around a change that is spread thin.
  void add_host_ranges() {
    std::vector<Item> whole = items(&GpuActivity::ranges), own = whole;
    for (Item& range : own) {
      range.base.seconds = range.base.self_seconds;
      range.head.seconds = range.head.self_seconds;
      range.moved = direction_ * (range.head.seconds - range.base.seconds);
    }
    limit_to(own, net(own));
    std::vector<Item> blamed = take_largest(own);

    std::erase_if(whole, [&](const Item& range) {
      return range.moved < enclosing_share * change_seconds_ || range.name == other_names;
    });
    if (gains(blamed) < majority * change_seconds_ && !whole.empty()) {
      blamed = {*std::ranges::min_element(
          whole, {}, [](const Item& range) { return range.base.seconds + range.head.seconds; })};
    }
    for (const Item& range : blamed) {
      std::string message = fmt::format("range {}: {} per {}", range.name, times(range), unit_);
      if (differ(range.base.count, range.head.count)) message += " in " + counts(range) + " runs";
      add(FindingKind::hot_function, std::move(message), range);
    }
  }

  const GpuActivity &base_, &head_;
  const char* const unit_;
  const double direction_;
  const double change_seconds_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> gpu_findings(const Case& base, const Case& head, double added_seconds) {
  const auto traced = [](const Case& side) { return side.gpu && side.gpu->calls > 0; };
  if (!traced(base) || !traced(head) || !std::isnormal(added_seconds)) return {};
  return TraceComparison(base, head, added_seconds).findings();
}

}  // namespace slowdiff
