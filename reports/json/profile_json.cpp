#include <algorithm>

#include "reports/json/codec.hpp"
#include "reports/model/names.hpp"

namespace slowdiff::json {
namespace {

// Stacks are stored folded, as flame graph tools have them: {"main;parse;memcpy": 0.002}.
constexpr char frame_separator = ';';

Figures folded(const std::vector<SampledStack>& stacks) {
  Figures seconds;
  for (const SampledStack& stack : stacks) {
    std::string key;
    for (std::string frame : stack.frames) {
      std::replace(frame.begin(), frame.end(), frame_separator, ',');
      key += key.empty() ? frame : frame_separator + frame;
    }
    seconds[key] += stack.seconds;
  }
  return seconds;
}

std::vector<SampledStack> unfolded(const Figures& seconds, const Profile& profile) {
  std::vector<SampledStack> stacks;
  for (const auto& [key, time] : seconds) {
    SampledStack& stack = stacks.emplace_back();
    for (std::size_t start = 0; start <= key.size();) {
      const std::size_t end = std::min(key.find(frame_separator, start), key.size());
      stack.frames.push_back(key.substr(start, end - start));
      start = end + 1;
    }
    const auto library = profile.libraries.find(stack.frames.back());
    if (library != profile.libraries.end()) stack.library = library->second;
    stack.seconds = time;
  }
  std::stable_sort(stacks.begin(), stacks.end(),
                   [](const auto& a, const auto& b) { return a.seconds > b.seconds; });
  return stacks;
}

void describe_stacks(Codec& codec, const char* key, std::vector<SampledStack>& stacks,
                     const Profile& profile) {
  Figures seconds = folded(stacks);
  codec.field(key, seconds);
  if (codec.input() != nullptr) stacks = unfolded(seconds, profile);
}

}  // namespace

void describe(Codec& codec, Site& site) {
  std::string spent = spent_names[static_cast<std::size_t>(site.spent) % spent_names.size()];
  codec.always("spent", spent);
  if (codec.input())
    site.spent = Spent(std::ranges::find(spent_names, spent) - spent_names.begin());
  codec.field("syscall", site.syscall);
  describe(codec, site.place);
  codec.field("leaf", site.leaf);
  codec.always("amount", site.amount);
}

void describe(Codec& codec, Profile& profile) {
  codec.field("syscalls", profile.syscalls);
  codec.field("kernel_seconds", profile.kernel_seconds);
  codec.field("waiting_seconds", profile.waiting_seconds);
  codec.field("blocks", profile.blocks);
  codec.field("syscalls_counted", profile.syscalls_counted);
  codec.field("libraries", profile.libraries);
  describe_stacks(codec, "stacks", profile.stacks, profile);
  describe_stacks(codec, "python_stacks", profile.python_stacks, profile);
  codec.field("sample_seconds", profile.sample_seconds);
  codec.field("python_sample_seconds", profile.python_sample_seconds);
  codec.field("page_faults", profile.page_faults);
  codec.field("totals", profile.totals);
  codec.field("sites", profile.sites);
  codec.field("packages", profile.packages);
  codec.field("extensions", profile.extensions);
}

}  // namespace slowdiff::json
