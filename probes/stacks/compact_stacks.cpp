#include <algorithm>
#include <map>

#include "probes/stacks/stack_probe.hpp"
#include "reports/model/frames.hpp"

namespace slowdiff {
namespace {

void keep_innermost(SampledStack& stack, std::size_t depth) {
  std::vector<std::string>& frames = stack.frames;
  if (frames.size() <= depth) return;
  frames.erase(frames.begin(), frames.end() - static_cast<std::ptrdiff_t>(depth));
  frames.insert(frames.begin(), omitted_frame);
  if (depth == 0) stack.library.clear();
}

void merge_equal(std::vector<SampledStack>& stacks) {
  std::map<std::pair<std::vector<std::string>, std::string>, double> seconds;
  for (SampledStack& stack : stacks) {
    seconds[{std::move(stack.frames), std::move(stack.library)}] += stack.seconds;
  }
  stacks.clear();
  for (const auto& [key, sum] : seconds) stacks.push_back({key.first, key.second, sum});
  std::stable_sort(stacks.begin(), stacks.end(), [](const SampledStack& a, const SampledStack& b) {
    return a.seconds > b.seconds;
  });
}

}  // namespace

std::vector<SampledStack> compact_stacks(std::vector<SampledStack> stacks) {
  struct Cut {
    std::size_t after, depth;
  };
  for (const Cut cut : {Cut{0, 24}, Cut{40, 4}, Cut{70, 1}, Cut{100, 0}}) {
    for (std::size_t i = cut.after; i < stacks.size(); ++i) keep_innermost(stacks[i], cut.depth);
    merge_equal(stacks);
  }
  return stacks;
}

}  // namespace slowdiff
