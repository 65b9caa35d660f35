#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace slowdiff {

// What is known of two built checkouts. Arrays hold the base, then the head.
struct CheckoutPair {
  std::string original;  // the user's own checkout
  std::array<std::string, 2> roots;
  // Paths from a root: the files that the commits differ in, and those that the builds left.
  std::set<std::string> changed, built;
  std::int64_t created_ns = 0;  // no build began before this
};

// One file that both sides used, where each should have used its own.
struct Shadow {
  std::string file;
  std::string hidden;      // the path in the checkouts that it stands in for; empty if unknown
  bool installed = false;  // written since the checkouts were made
};

// `used` has the real paths that each side ran or read, in order.
std::optional<Shadow> find_shadow(const CheckoutPair& checkouts,
                                  const std::array<std::vector<std::string>, 2>& used);

}  // namespace slowdiff
