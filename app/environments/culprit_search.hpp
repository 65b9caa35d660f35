#pragma once

#include <cstddef>
#include <functional>
#include <set>

namespace slowdiff {

// Of the differences between two environments, by their indices.
using Subset = std::set<std::size_t>;

enum class MixOutcome { good, slow, broken };

// A subset that is slow, and that needs each of its members to be slow or to run. None of `count`
// differences is taken to be good, and all of them slow. No subset is tested twice.
Subset find_culprits(std::size_t count, const std::function<MixOutcome(const Subset&)>& test);

}  // namespace slowdiff
