#include "probes/stacks/py_spy_output.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr std::string_view thread_mark = "thread (";
constexpr double standing_share = 0.8;

int number_in(std::string_view text) {
  constexpr std::size_t most_digits = 9;
  return std::atoi(std::string(text.substr(0, most_digits)).c_str());
}

// "parse (/app/reader.py:12)", or without the line.
Place place_of(std::string_view frame) {
  const std::size_t open = frame.find(" (");
  if (open == frame.npos || !frame.ends_with(')')) return {};
  std::string_view file = frame.substr(open + 2, frame.size() - open - 3);
  const std::size_t colon = file.rfind(':');
  const int line = colon == file.npos ? 0 : std::max(0, number_in(file.substr(colon + 1)));
  if (line > 0) file = file.substr(0, colon);
  return {std::string(frame.substr(0, open)), std::string(file), line};
}

std::map<std::string, double> samples_by_thread(const std::vector<SpiedStack>& stacks,
                                                const auto& counts) {
  std::map<std::string, double> samples;
  for (const SpiedStack& stack : stacks) {
    if (counts(stack)) samples[stack.thread] += stack.samples;
  }
  return samples;
}

// Ids grow, so the least is the main thread of the first process.
std::string main_thread(const std::vector<SpiedStack>& stacks) {
  const auto id = [](const SpiedStack& one) { return std::pair(one.thread.size(), one.thread); };
  return stacks.empty() ? "" : std::ranges::min_element(stacks, {}, id)->thread;
}

}  // namespace

std::vector<SpiedStack> read_py_spy_output(std::string_view text) {
  std::vector<SpiedStack> stacks;
  for (std::string_view line : split_nonempty(text, '\n')) {
    const std::size_t start = line.starts_with(thread_mark) ? 0 : line.rfind("\";thread (");
    const std::size_t space = line.rfind(' ');
    if (start == line.npos || space <= line.find('(', start)) continue;
    SpiedStack stack{.samples = static_cast<double>(number_in(line.substr(space + 1)))};
    line = line.substr(0, space).substr(line.find('(', start) + 1);
    stack.thread = line.substr(0, line.find(')'));
    const std::vector<std::string_view> frames = split(line, ';');
    for (std::size_t i = 1; i < frames.size(); ++i) {
      if (Place place = place_of(frames[i]); !place.function.empty())
        stack.frames.push_back(std::move(place));
    }
    if (stack.samples > 0 && !stack.frames.empty()) stacks.push_back(std::move(stack));
  }
  return stacks;
}

double keep_regions(std::vector<SpiedStack>& stacks, const std::string& own_folder) {
  const auto is_own = [&](const Place& frame) { return frame.file.starts_with(own_folder); };
  const auto is_in_region = [&](const SpiedStack& stack) {
    return std::ranges::any_of(stack.frames, [&](const Place& frame) {
      return is_own(frame) && frame.function.ends_with("run_region");
    });
  };
  const auto in_regions = samples_by_thread(stacks, is_in_region);
  const std::string worker = main_thread(stacks);
  double all = 0, kept = 0;
  for (SpiedStack& stack : stacks) {
    std::vector<Place>& frames = stack.frames;
    if (stack.thread == worker && in_regions.contains(worker) && !is_in_region(stack)) {
      frames.clear();
      continue;
    }
    const auto last = std::find_if(frames.rbegin(), frames.rend(), [&](const Place& frame) {
      return is_own(frame) || frame.file.ends_with("/pytest_benchmark/fixture.py");
    });
    frames.erase(frames.begin(), last.base());
    all += stack.samples;
    if (!frames.empty()) kept += stack.samples;
  }
  std::erase_if(stacks, [](const SpiedStack& stack) { return stack.frames.empty(); });
  return all > 0 ? kept / all : 1;
}

void drop_idle_helpers(std::vector<SpiedStack>& stacks) {
  double longest = 0;
  for (const auto& [thread, samples] : samples_by_thread(stacks, [](auto&) { return true; })) {
    longest = std::max(longest, samples);
  }
  const std::string main = main_thread(stacks);
  std::erase_if(stacks, [&](const SpiedStack& stack) {
    return stack.thread != main && stack.samples >= standing_share * longest;
  });
}

}  // namespace slowdiff
