#include "probes/environment/cgroup.hpp"

#include <algorithm>

#include "probes/environment/system_files.hpp"
#include "support/descriptor.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

// Version 1 writes "no limit" as a number near 2^63.
constexpr double unlimited_bytes = 0x1p62;

bool lists(std::string_view list, std::string_view controller) {
  return std::ranges::count(split_nonempty(list, ','), controller) > 0;
}

// Our group in the hierarchy of a version 1 controller; "" asks for version 2.
std::optional<std::string> own_group(std::string_view memberships, std::string_view controller) {
  for (std::string_view line : split_nonempty(memberships, '\n')) {
    line.remove_prefix(line.find(':') + 1);
    const std::string_view controllers = line.substr(0, line.find(':'));
    if (controller.empty() ? controllers.empty() : lists(controllers, controller)) {
      return std::string(line.substr(line.find(':') + 1));
    }
  }
  return std::nullopt;
}

// The folders of our group and of those ancestors that are mounted.
std::vector<std::string> group_folders(const std::string& root, std::string_view controller) {
  auto group = own_group(read_file(root + "/proc/self/cgroup").value_or(""), controller);
  if (!group) return {};
  const std::string mounts = read_file(root + "/proc/self/mountinfo").value_or("");
  for (const std::string_view line : split_nonempty(mounts, '\n')) {
    const auto fields = split_nonempty(line, ' ');
    const char* type = controller.empty() ? " - cgroup2 " : " - cgroup ";
    if (fields.size() < 10 || line.find(type) == std::string_view::npos) continue;
    if (!controller.empty() && !lists(fields.back(), controller)) continue;

    // A container mounts only its own part of the hierarchy.
    const std::string_view mounted_part = fields[3];
    if (group->starts_with(mounted_part)) group->erase(0, mounted_part.size());
    std::vector<std::string> folders{root + std::string(fields[4]) + "/"};
    for (const std::string_view name : split_nonempty(*group, '/')) {
      folders.push_back(folders.back() + std::string(name) + "/");
    }
    return folders;
  }
  return {};
}

void tighten(std::optional<double>& limit, double other) {
  limit = std::min(limit.value_or(other), other);
}

void add_memory_limit(CgroupLimits& limits, const std::string& folder, const char* limit_file,
                      const char* usage_file, const std::string& stat_prefix) {
  const std::optional<double> limit = leading_number(first_line(folder + limit_file));
  if (!limit || *limit >= unlimited_bytes) return;
  const std::string stat = read_file(folder + "memory.stat").value_or("");
  double used = leading_number(first_line(folder + usage_file)).value_or(0);
  for (const char* cache : {"active_file", "inactive_file", "slab_reclaimable"}) {
    used -= leading_number(field_of(stat, stat_prefix + cache)).value_or(0);
  }
  tighten(limits.memory_bytes, *limit);
  tighten(limits.free_memory_bytes, *limit - std::clamp(used, 0.0, std::max(*limit, 0.0)));
}

void add_cpu_quota(CgroupLimits& limits, std::string_view quota, std::string_view period) {
  const double cpus = leading_number(quota).value_or(0) / leading_number(period).value_or(1);
  if (cpus > 0) tighten(limits.cpus, cpus);
}

}  // namespace

CgroupLimits cgroup_limits(const std::string& root) {
  CgroupLimits limits;
  for (const std::string& folder : group_folders(root, "")) {
    add_memory_limit(limits, folder, "memory.max", "memory.current", "");
    add_memory_limit(limits, folder, "memory.high", "memory.current", "");
    const std::string cpu = first_line(folder + "cpu.max");
    add_cpu_quota(limits, cpu, cpu.substr(cpu.find(' ') + 1));
  }
  for (const std::string& folder : group_folders(root, "memory")) {
    add_memory_limit(limits, folder, "memory.limit_in_bytes", "memory.usage_in_bytes", "total_");
  }
  for (const std::string& folder : group_folders(root, "cpu")) {
    add_cpu_quota(limits, first_line(folder + "cpu.cfs_quota_us"),
                  first_line(folder + "cpu.cfs_period_us"));
  }
  return limits;
}

}  // namespace slowdiff
