#include "probes/process/tree.hpp"

#include <dirent.h>
#include <unistd.h>

#include <cstdlib>
#include <numeric>
#include <string>

#include "probes/process/clock.hpp"
#include "support/descriptor.hpp"

namespace slowdiff {
namespace {

std::string proc_folder(pid_t pid) {
  return "/proc/" + std::to_string(pid);
}

std::vector<long long> numbers_in(const char* text) {
  std::vector<long long> numbers;
  for (char* end = nullptr;; text = end) {
    const long long number = std::strtoll(text, &end, 10);
    if (end == text) return numbers;
    numbers.push_back(number);
  }
}

std::vector<pid_t> numbered_entries(const std::string& folder) {
  std::vector<pid_t> ids;
  DIR* listing = opendir(folder.c_str());
  if (listing == nullptr) return ids;
  while (const dirent* entry = readdir(listing)) {
    if (const int id = std::atoi(entry->d_name); id > 0) ids.push_back(id);
  }
  closedir(listing);
  return ids;
}

// Indices into stat_fields. The counts of faults are each followed by that of reaped children.
enum : std::size_t {
  parent = 0,
  minor_faults = 6,
  major_faults = 8,
  user = 10,
  system = 11,
  reaped_user = 12,
  reaped_system = 13
};

// The numbers of /proc/PID/stat that follow the name, which may hold anything, and the state.
std::vector<long long> stat_fields(pid_t pid) {
  const std::string text = read_file(proc_folder(pid) + "/stat").value_or("");
  const std::size_t name_end = text.rfind(')');
  if (name_end == std::string::npos || name_end + 4 > text.size()) return {};
  return numbers_in(text.c_str() + name_end + 4);
}

}  // namespace

std::vector<pid_t> threads_of(pid_t pid) {
  return numbered_entries(proc_folder(pid) + "/task");
}

std::vector<pid_t> children_of(pid_t pid) {
  static const bool kernel_lists_children = access("/proc/thread-self/children", R_OK) == 0;
  std::vector<pid_t> children;
  if (!kernel_lists_children) {
    for (const pid_t other : numbered_entries("/proc")) {
      const auto fields = stat_fields(other);
      if (!fields.empty() && fields[parent] == pid) children.push_back(other);
    }
    return children;
  }
  const std::string tasks = proc_folder(pid) + "/task/";
  for (const pid_t thread : threads_of(pid)) {
    const std::string text = read_file(tasks + std::to_string(thread) + "/children").value_or("");
    for (const long long child : numbers_in(text.c_str())) {
      children.push_back(static_cast<pid_t>(child));
    }
  }
  return children;
}

std::vector<pid_t> descendants_of(pid_t pid) {
  std::vector<pid_t> found = children_of(pid);
  for (std::size_t i = 0; i < found.size(); ++i) {
    for (const pid_t child : children_of(found[i])) found.push_back(child);
  }
  return found;
}

std::optional<Usage> usage_of(pid_t pid) {
  const auto fields = stat_fields(pid);
  clockid_t clock = 0;
  if (fields.size() <= reaped_system || clock_getcpuclockid(pid, &clock) != 0) return std::nullopt;
  const auto at = [&](std::size_t index) { return static_cast<double>(fields[index]); };
  const auto ticks_per_second = static_cast<double>(sysconf(_SC_CLK_TCK));
  const double major = at(major_faults) + at(major_faults + 1);
  return Usage{.cpu_seconds = clock_seconds(clock),
               .user_ticks = at(user),
               .system_ticks = at(system),
               .reaped_user_seconds = at(reaped_user) / ticks_per_second,
               .reaped_system_seconds = at(reaped_system) / ticks_per_second,
               .page_faults = at(minor_faults) + at(minor_faults + 1) + major,
               .major_page_faults = major};
}

MemoryUse memory_use_of(pid_t pid) {
  const std::string status = read_file(proc_folder(pid) + "/status").value_or("");
  const auto bytes = [&](const std::string& label) -> std::uint64_t {
    const std::size_t place = status.find(label);
    return place == std::string::npos
               ? 0
               : std::strtoull(status.c_str() + place + label.size(), nullptr, 10) * 1024;
  };
  return {.peak_bytes = bytes("\nVmHWM:"),
          .held_bytes = bytes("\nRssAnon:") + bytes("\nRssShmem:")};
}

CpuTicks cpu_ticks() {
  // cpu user nice system idle iowait irq softirq steal
  const std::string text = read_file("/proc/stat").value_or("");
  const auto ticks = numbers_in(text.starts_with("cpu ") ? text.c_str() + 4 : "");
  if (ticks.size() < 8) return {};
  return {.all = std::accumulate(ticks.begin(), ticks.begin() + 8, 0.0),
          .idle = static_cast<double>(ticks[3] + ticks[4]),
          .steal = static_cast<double>(ticks[7])};
}

double steal_seconds() {
  return cpu_ticks().steal /
         static_cast<double>(sysconf(_SC_CLK_TCK) * sysconf(_SC_NPROCESSORS_ONLN));
}

}  // namespace slowdiff
