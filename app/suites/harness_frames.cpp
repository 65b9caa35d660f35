#include "app/suites/harness_frames.hpp"

#include <algorithm>

#include "probes/stacks/stack_probe.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

// What a harness calls too, in C++, Rust and Go.
bool is_standard(const std::string& frame, const Profile& profile) {
  constexpr std::string_view starts[] = {"std::",  "__gnu_cxx::", "core::",   "alloc::", "<",
                                         "rayon",  "serde",       "runtime.", "time.",   "os.",
                                         "regexp", "syscall.",    "fmt.",     "[plt]",   "[vdso"};
  constexpr std::string_view libraries[] = {"library.libc", "library.libm", "library.libstdc++",
                                            "library.libgcc_s", "library.vdso"};
  const auto library = profile.libraries.find(frame);
  return std::ranges::any_of(starts, [&](auto start) { return frame.starts_with(start); }) ||
         (library != profile.libraries.end() &&
          (std::ranges::count(libraries, library->second) > 0 ||
           library->second.starts_with("library.ld-")));
}

}  // namespace

void remove_harness_frames(const SuiteTraits& traits, const std::string& benchmark,
                           Profile& profile) {
  const auto is_own = [&](const std::string& frame) {
    return std::ranges::any_of(traits.own_frames,
                               [&](auto start) { return frame.starts_with(start); });
  };
  std::vector<SampledStack> kept;
  double own_seconds = 0;
  for (SampledStack& stack : profile.stacks) {
    std::vector<std::string>& frames = stack.frames;
    const auto innermost = std::find_if(frames.rbegin(), frames.rend(), is_own);
    if (innermost != frames.rend()) {
      const bool is_loop = std::ranges::any_of(
          traits.loop_frames, [&](auto part) { return contains(*innermost, part); });
      frames.erase(frames.begin(), innermost.base());
      if (std::ranges::all_of(frames,
                              [&](const auto& frame) { return is_standard(frame, profile); })) {
        if (!is_loop) {
          own_seconds += stack.seconds;
          continue;
        }
        frames.insert(frames.begin(), benchmark);
      }
    }
    kept.push_back(std::move(stack));
  }
  profile.stacks = compact_stacks(std::move(kept));
  for (PlacedStack& stack : profile.placed) {
    std::vector<PlacedFrame>& frames = stack.frames;
    const auto innermost = std::find_if(frames.rbegin(), frames.rend(), [&](const auto& frame) {
      return is_own(frame.place.function);
    });
    frames.erase(frames.begin(), innermost.base());
  }
  std::erase_if(profile.placed, [](const PlacedStack& stack) {
    return std::ranges::none_of(stack.frames, &PlacedFrame::is_users);
  });
  std::erase_if(profile.page_faults, [&](const auto& entry) { return is_own(entry.first); });
  for (const char* total : {"cpu_seconds", "wall_seconds"}) {
    if (profile.totals.contains(total))
      profile.totals[total] = std::max(0.0, profile.totals[total] - own_seconds);
  }
}

}  // namespace slowdiff
