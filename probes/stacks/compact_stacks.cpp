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
  std::ranges::stable_sort(stacks, std::greater{}, &SampledStack::seconds);
}

}  // namespace

std::vector<SampledStack> compact_stacks(std::vector<SampledStack> stacks) {
  for (const auto& [after, depth] : {std::pair{0U, 24U}, {40, 4}, {70, 1}, {100, 0}}) {
    for (std::size_t i = after; i < stacks.size(); ++i) keep_innermost(stacks[i], depth);
    merge_equal(stacks);
  }
  return stacks;
}

}  // namespace slowdiff
