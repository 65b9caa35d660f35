#pragma once

#include <optional>
#include <string>

#include "reports/model/diff.hpp"

namespace slowdiff {

// The steps of an unfinished bisection, in the user's cache folder. Its `diff` is that of the two
// ends, and its `candidates` are the cases that timed out there.
class SavedSearch {
 public:
  // `identity` tells one search from another. It may leave the environment out: the commit that is
  // named is always built and measured in the present one.
  explicit SavedSearch(const std::string& identity);

  std::optional<Bisection> load() const;
  void save(const Bisection& search) const;
  void forget() const;

 private:
  std::string path_;  // empty if there is no cache folder
};

}  // namespace slowdiff
