#include "reports/findings/causes/launch_change.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reports/findings/causes/thresholds.hpp"
#include "support/strings.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

std::string extent_text(const Extent& sizes) {
  if (sizes.z > 1) return fmt::format("{}x{}x{}", sizes.x, sizes.y, sizes.z);
  return sizes.y > 1 ? fmt::format("{}x{}", sizes.x, sizes.y) : std::to_string(sizes.x);
}

std::string count_text(std::uint32_t count) {
  return std::to_string(count);
}

std::string bytes_text(std::uint64_t bytes) {
  return format_bytes(static_cast<double>(bytes));
}

Value value_of(const Extent& sizes) {
  return std::move(Value::array().push(sizes.x).push(sizes.y).push(sizes.z));
}

Value value_of(std::uint64_t amount) {
  return static_cast<double>(amount);
}

// The threads among which its total of local memory was divided; 0 if it was not.
double local_threads(const KernelLaunch& launch) {
  if (!launch.local_total_bytes || launch.local_bytes.value_or(0) == 0) return 0;
  return static_cast<double>(*launch.local_total_bytes) / *launch.local_bytes;
}

// A share of the total includes the driver's own part, so it compares only with another such share,
// on a GPU of the same size.
bool is_local_memory_alike(const KernelLaunch& base, const KernelLaunch& head) {
  constexpr double rounding = 0.005;
  return std::abs(local_threads(base) - local_threads(head)) <= rounding * local_threads(base);
}

// A kernel that spills has fewer registers, and so a higher occupancy, which explains nothing.
bool does_occupancy_follow_a_spill(const KernelLaunch& base, const KernelLaunch& head) {
  const auto local = [](const KernelLaunch& launch) {
    return std::pair(launch.local_total_bytes, launch.local_bytes);
  };
  return (base.occupancy < head.occupancy) == (local(base) < local(head));
}

LaunchChange difference(const KernelLaunch& base, const KernelLaunch& head) {
  LaunchChange change;
  std::vector<std::string> parts;
  const auto compare = [&](const char* key, const char* words, auto field, auto text) {
    const auto &before = base.*field, &after = head.*field;
    if (!before || !after || before == after) return;
    parts.push_back(fmt::format("{} {} -> {}", words, text(*before), text(*after)));
    ++change.field_count;
    change.evidence.set(
        key, Value::object().set("base", value_of(*before)).set("head", value_of(*after)));
  };
  compare("grid", "grid", &KernelLaunch::grid, extent_text);
  compare("block", "block", &KernelLaunch::block, extent_text);
  compare("registers", "registers", &KernelLaunch::registers, count_text);
  compare("shared_bytes", "shared memory", &KernelLaunch::shared_bytes, bytes_text);
  const std::size_t other_parts = parts.size();
  if (is_local_memory_alike(base, head)) {
    compare("local_bytes", "local memory", &KernelLaunch::local_bytes, bytes_text);
    if (local_threads(base) > 0 && parts.size() > other_parts) {
      parts.back() = fmt::format("local memory {:+} B a thread",
                                 std::int64_t{*head.local_bytes} - *base.local_bytes);
    } else if (local_threads(base) == 0) {
      compare("local_total_bytes", "local memory of all threads", &KernelLaunch::local_total_bytes,
              bytes_text);
    }
  }
  const bool spills = parts.size() > other_parts && does_occupancy_follow_a_spill(base, head);
  change.text = join(parts, ", ");
  if (base.occupancy && head.occupancy && base.occupancy != head.occupancy) {
    if (!spills) {
      change.text += fmt::format(" (occupancy {:.0f}% -> {:.0f}%)", 100 * *base.occupancy,
                                 100 * *head.occupancy);
    }
    change.occupancy = Value::object().set("base", *base.occupancy).set("head", *head.occupancy);
  }
  return change;
}

// Registers and shared memory move with any edit, and cost time only by leaving fewer warps.
bool can_slow_down(KernelLaunch faster, const KernelLaunch& slower) {
  if (!faster.occupancy || !slower.occupancy || slower.occupancy < faster.occupancy) return true;
  faster.registers = slower.registers;
  faster.shared_bytes = slower.shared_bytes;
  return difference(faster, slower).field_count > 0;
}

std::string key_of(const WorkTotal& row) {
  const KernelLaunch& launch = *row.launch;
  return fmt::format("{} {} {} {} {} {}", extent_text(launch.grid.value_or(Extent{})),
                     extent_text(launch.block.value_or(Extent{})), launch.registers.value_or(0),
                     launch.shared_bytes.value_or(0), launch.local_bytes.value_or(0),
                     launch.local_total_bytes.value_or(0));
}

}  // namespace

std::optional<LaunchChange> launch_change(const WorkGroup& kernel) {
  const WorkGroup known = kernel.where([](const WorkTotal& row) { return row.launch.has_value(); });
  if (!known.is_on_both_sides()) return std::nullopt;
  const std::vector<WorkGroup> launches = known.split(key_of);
  const WorkGroup& gained = launches.front();
  if (gained.slower().count <= gained.faster().count) return std::nullopt;
  const KernelLaunch& slower = *gained.slower().longest().launch;

  // Of the launches that became fewer, the one that is most like it. They come shortest first.
  std::optional<LaunchChange> nearest;
  double lost_count = 0;
  for (const WorkGroup& lost : launches) {
    if (lost.slower().count >= lost.faster().count) continue;
    lost_count += lost.faster().count - lost.slower().count;
    const KernelLaunch& faster = *lost.faster().longest().launch;
    LaunchChange change =
        kernel.slow == 1 ? difference(faster, slower) : difference(slower, faster);
    change.is_a_cause = can_slow_down(faster, slower);
    if (!nearest || change.field_count <= nearest->field_count) {
      nearest = std::move(change);
    }
  }
  const bool took_its_place =
      lost_count >= negligible_share * (gained.slower().count - gained.faster().count) ||
      gained.faster().rows.empty();
  if (!nearest || nearest->field_count == 0 || !took_its_place) return std::nullopt;
  return nearest;
}

}  // namespace slowdiff
