#include "app/environments/culprit_search.hpp"

#include <doctest/doctest.h>

#include <algorithm>

namespace slowdiff {
namespace {

using enum MixOutcome;

TEST_CASE("one culprit of sixteen takes five mixes") {
  for (std::size_t culprit = 0; culprit < 16; ++culprit) {
    int tests = 0;
    const auto test = [&](const Subset& taken) {
      ++tests;
      return taken.contains(culprit) ? slow : good;
    };
    CHECK(find_culprits(16, test) == Subset{culprit});
    CHECK(tests <= 5);
  }
}

TEST_CASE("two that are slow only together are both found") {
  for (std::size_t first = 0; first < 9; ++first) {
    for (std::size_t second = first + 1; second < 9; ++second) {
      const Subset pair{first, second};
      const auto test = [&](const Subset& taken) {
        return std::ranges::includes(taken, pair) ? slow : good;
      };
      CHECK(find_culprits(9, test) == pair);
    }
  }
}

TEST_CASE("mixes that do not run blame nobody, unless the culprit needs them") {
  for (std::size_t first = 0; first < 8; ++first) {
    for (std::size_t second = first + 1; second < 8; ++second) {
      for (std::size_t culprit = 0; culprit < 8; ++culprit) {
        const auto test = [&](const Subset& taken) {
          if (taken.contains(first) != taken.contains(second)) return broken;
          return taken.contains(culprit) ? slow : good;
        };
        const Subset tied{first, second};
        INFO(first, " needs ", second, "; culprit ", culprit);
        CHECK(find_culprits(8, test) == (tied.contains(culprit) ? tied : Subset{culprit}));
      }
    }
  }
}

}  // namespace
}  // namespace slowdiff
