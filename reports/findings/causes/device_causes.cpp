// The part of a TraceComparison that blames what the GPU ran.

#include <fmt/core.h>

#include <algorithm>

#include "reports/findings/causes/trace_comparison.hpp"
#include "reports/findings/causes/work_change.hpp"
#include "reports/model/trace_names.hpp"
#include "support/strings.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

TraceItem item_of(const WorkGroup& group) {
  const auto& [base, head] = group.sides;
  return {group.slower().longest().name,
          {base.count, base.seconds},
          {head.count, head.seconds},
          group.growth()};
}

bool is_collective(const WorkGroup& group) {
  return is_collective_kernel(group.sides[group.sides[0].rows.empty() ? 1 : 0].rows[0]->name);
}

}  // namespace

// Work that is missing from an incomplete trace may well have run.
bool TraceComparison::may_be_lost(double base_count, double head_count) const {
  const GpuActivity& fewer = base_count < head_count ? base_ : head_;
  return base_count != head_count && !fewer.incomplete.empty();
}

void TraceComparison::add_device_work() {
  std::vector<WorkGroup> kernels = work_.kernels();
  std::erase_if(kernels, [&](const WorkGroup& group) {
    return may_be_lost(group.sides[0].count, group.sides[1].count) ||
           (!change_.counts_collectives && is_collective(group));
  });
  TraceItems copies = items(&GpuActivity::copies);
  std::erase_if(
      copies, [&](const TraceItem& copy) { return may_be_lost(copy.base.count, copy.head.count); });

  double kernel_net = 0;
  for (const WorkGroup& group : kernels) kernel_net += group.growth();
  kernel_net = std::max(0.0, kernel_net);
  const double copy_net = std::max(0.0, net(copies));
  if (kernel_net + copy_net <= 0) return;
  // What ran beside other work cost nothing.
  const double busier =
      change_.counts_collectives ? moved(&GpuActivity::busy_seconds) : change_seconds_;
  const double exposed = std::clamp(busier / (kernel_net + copy_net), 0.0, 1.0);
  add_kernels(std::move(kernels), exposed, kernel_net * exposed);

  const TraceItems all = copies;
  limit_to(copies, copy_net * exposed);
  for (const TraceItem& copy : take_largest(copies, least_work_share)) add_copy(copy, all);
}

// Those that grew most are charged in full, so that a finding's share agrees with its own times.
void TraceComparison::add_kernels(std::vector<WorkGroup> groups, double exposed, double seconds) {
  TraceItem rest{.name = std::string(other_names)};
  std::size_t named = 0, others = 0;
  std::string leader;
  for (const WorkGroup& group : groups) {
    const double part = std::min(seconds, exposed * group.growth());
    if (part <= 0) break;
    seconds -= part;
    TraceItem item = item_of(group);
    item.moved = part;
    if (named == most_of_a_kind || !matters(part) || item.name == other_names ||
        !is_beyond_jitter(item.base.seconds, item.head.seconds, least_work_share)) {
      if (others++ == 0) {
        leader =
            group.is_operator ? group.slower().longest().origin.op : short_kernel_name(item.name);
      }
      rest.add(item);
      continue;
    }
    ++named;
    if (!is_collective(group)) {
      add(describe_kernels(group, change_.unit), part);
      continue;
    }
    const bool has_ranks = !base_.ranks.empty() && !head_.ranks.empty();
    std::string message = fmt::format("collective {}: {} per {}", short_kernel_name(item.name),
                                      item.times(), change_.unit);
    if (differ(item.base.count, item.head.count)) message += " in " + item.counts() + " launches";
    if (!has_ranks) message += ", of communication or of waiting for other ranks";
    add_origin(add(FindingKind::gpu_collective, std::move(message), item), group);
  }
  // As on another GPU, where every kernel changes a little.
  if (!change_.decided || !matters(rest.moved / vagueness)) return;
  add(FindingKind::gpu_kernel,
      fmt::format("{} kernels with smaller changes, led by {}: together {} per {}", others, leader,
                  rest.times(), change_.unit),
      rest);
}

void TraceComparison::add_copy(const TraceItem& copy, const TraceItems& all) {
  std::string message = fmt::format("{}: {} per {}", copy.name, copy.times(), change_.unit);
  const auto pinned =
      std::ranges::find(all, replaced(copy.name, "Pageable", "Pinned"), &TraceItem::name);
  const bool was_pinned = pinned != all.end() && pinned->name != copy.name &&
                          direction_ * (pinned->base.count - pinned->head.count) > 0;
  const bool are_more = differ(copy.base.count, copy.head.count);
  const char* cause = are_more ? "more_calls" : "same_copy";
  if (was_pinned) {
    message += direction_ > 0 ? ", as pageable memory took the place of pinned"
                              : ", as pinned memory took the place of pageable";
    cause = "pageable";
  } else {
    if (differ(copy.base.bytes, copy.head.bytes)) {
      message += " for " + format_bytes(copy.base.bytes) + " -> " + format_bytes(copy.head.bytes);
      if (!are_more) cause = "shapes";
    }
    if (are_more) message += " in " + copy.counts() + " copies";
  }
  Finding& found = add(FindingKind::gpu_transfer, std::move(message), copy)
                       .with_sides("bytes", copy.base.bytes, copy.head.bytes)
                       .with("cause", cause);
  add_origin(found, work_.named(WorkKind::copy, copy.name));
}

}  // namespace slowdiff
