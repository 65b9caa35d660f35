#include "probes/heap/heap_probe.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>

#include "probes/heap/heap_log.hpp"
#include "probes/heap/watch/variables.hpp"
#include "probes/process/installation.hpp"
#include "probes/stacks/address_spaces.hpp"
#include "probes/stacks/source_paths.hpp"

namespace slowdiff {
namespace {

using Chosen = std::function<bool(const HeapLog::Allocation&)>;

// Naming a stack is slow, so those that hold less than this share go unnamed.
constexpr double least_named_share = 1e-4;

class StackNamer {
 public:
  StackNamer(const std::string& folder, const std::string& harness_prefix)
      : folder_(folder),
        harness_prefix_(harness_prefix),
        own_folder_(find_module("python").value_or("?")) {}

  // The allocations for which `is_chosen`, over `divisor`.
  void add(const HeapLog& log, const Chosen& is_chosen, Spent spent, double divisor) {
    ++process_;
    for (AddressChange mapping : log.mappings) {
      mapping.process = process_;
      if (!mapping.path.starts_with('/')) mapping.path = folder_ + "/" + mapping.path;
      spaces_.apply(mapping);
    }
    std::map<std::size_t, PlacedStack> sums;
    double all = 0;
    for (const HeapLog::Allocation& one : log.allocations) {
      if (!is_chosen(one)) continue;
      // As weighed, since most of what matters is large enough to be sampled for sure.
      sums.try_emplace(one.stack, PlacedStack{.spent = spent, .samples = 1e6})
          .first->second.amount += one.weight / divisor;
      all += one.weight / divisor;
    }
    for (auto& [id, stack] : sums) {
      if (stack.amount < least_named_share * all) continue;
      stack.frames = frames_of(log.stacks[id]);
      if (!stack.frames.empty()) stacks.push_back(std::move(stack));
    }
  }

  std::vector<PlacedStack> stacks;

 private:
  std::vector<PlacedFrame> frames_of(const HeapLog::RawStack& raw) {
    std::vector<PlacedFrame> frames;
    for (auto place = raw.python.rbegin(); place != raw.python.rend(); ++place) {
      if (place->file.starts_with(own_folder_)) continue;
      const auto [known, is_new] = python_files_.try_emplace(place->file);
      if (is_new) known->second = frame_in_file(place->file, folder_);
      Place& own = frames.emplace_back(known->second).place;
      own.function = place->function;
      own.line = place->line;
    }
    if (!raw.python.empty()) return frames;
    Stack stack = spaces_.stack_of(process_, raw.returns);
    const std::string* ours = stack.frames.empty() ? nullptr : stack.frames[0].path;
    std::erase_if(stack.frames, [&](const Frame& frame) { return frame.path == ours; });
    stack.drop_start(harness_prefix_);
    return stack.placed();
  }

  const std::string &folder_, &harness_prefix_;
  const std::string own_folder_;
  AddressSpaces spaces_;
  pid_t process_ = 0;
  std::map<std::string, PlacedFrame> python_files_;
};

double calls_in(std::span<const Region> regions) {
  double calls = 0;
  for (const Region& region : regions) calls += static_cast<double>(region.calls);
  return calls;
}

}  // namespace

HeapProbe::HeapProbe(ProbeTarget& target, Samples samples)
    : library_(open(find_module("heap_watch.so").value_or("").c_str(), O_RDONLY | O_CLOEXEC)),
      working_folder_(target.folder),
      harness_prefix_(target.worker.harness_prefix) {
  // Unlike the folder that slowdiff is installed in, it has no space or colon to confuse the
  // loader.
  target.put_first_in_list("LD_PRELOAD", fmt::format("/proc/{}/fd/{}", getpid(), library_.get()));
  target.set_variable(heap_watch::folder_variable, folder_.path());
  target.set_variable(heap_watch::mode_variable, samples == Samples::bytes   ? "bytes"
                                                 : samples == Samples::calls ? "calls"
                                                                             : "nothing");
  // Python's own allocator would hide its small objects.
  target.set_variable("PYTHONMALLOC", "malloc");
  if (samples != Samples::nothing) target.hook_python();
}

std::vector<std::string> HeapProbe::files_ending_in(const char* ending) const {
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(folder_.path())) {
    if (entry.path().extension() == ending) paths.push_back(entry.path());
  }
  return paths;
}

bool HeapProbe::saw_the_workload() const {
  return !files_ending_in(".count").empty();
}

double HeapProbe::allocation_count() const {
  double all = 0;
  for (const std::string& path : files_ending_in(".count")) {
    std::uint64_t count = 0;
    const std::string bytes = read_file(path).value_or("");
    std::memcpy(&count, bytes.data(), std::min(bytes.size(), sizeof count));
    all += static_cast<double>(count);
  }
  return all;
}

std::vector<PlacedStack> HeapProbe::bytes(const std::vector<Region>& regions) const {
  StackNamer namer(working_folder_, harness_prefix_);
  // What the last calls made may only be waiting for the next.
  const std::span early = std::span(regions).first(regions.size() * 3 / 4);
  std::optional<HeapLog> highest;
  HeapLog::Peak peak;
  for (const std::string& path : files_ending_in(".log")) {
    HeapLog log(read_file(path).value_or(""));
    if (early.size() > 1) {
      const auto is_kept = [&](const HeapLog::Allocation& one) {
        return one.from_ns >= early.front().begin_ns && one.from_ns < early.back().end_ns &&
               one.until_ns > regions.back().end_ns;
      };
      namer.add(log, is_kept, Spent::kept_bytes, calls_in(early));
    }
    if (const HeapLog::Peak own = log.peak(); own.weight > peak.weight) {
      peak = own;
      highest = std::move(log);
    }
  }
  const auto is_live = [&](const HeapLog::Allocation& one) {
    return one.from_ns <= peak.time_ns && peak.time_ns < one.until_ns;
  };
  if (highest) namer.add(*highest, is_live, Spent::live_bytes, 1);
  return merged(std::move(namer.stacks));
}

std::vector<PlacedStack> HeapProbe::calls(const std::vector<Region>& regions) const {
  StackNamer namer(working_folder_, harness_prefix_);
  const auto is_timed = [&](const HeapLog::Allocation& one) {
    const auto region = std::ranges::upper_bound(regions, one.from_ns, {}, &Region::end_ns);
    return region != regions.end() && region->begin_ns <= one.from_ns;
  };
  for (const std::string& path : files_ending_in(".log")) {
    namer.add(HeapLog(read_file(path).value_or("")), is_timed, Spent::allocation,
              calls_in(regions));
  }
  return merged(std::move(namer.stacks));
}

}  // namespace slowdiff
