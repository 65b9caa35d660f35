#pragma once

#include <string>
#include <vector>

#include "app/environments/culprit_search.hpp"
#include "app/runner/paired_run.hpp"
#include "support/temporary_folder.hpp"

namespace slowdiff {

// Makes environments that lie between those of two sides, in a scratch folder. It changes neither.
class Mixer {
 public:
  // Throws InputError if the sides differ in more than Python and variables, or in nothing.
  explicit Mixer(const PairedPlans& sides);

  const std::vector<Change>& differences() const { return differences_; }
  // The packages that were built for one Python alone, and so change with it.
  const std::vector<std::string>& bound_to_python() const { return bound_to_python_; }

  // The base's cases, with the head's side of these differences.
  std::vector<CasePlan> mix(const Subset& taken);

 private:
  void compare_installations();
  std::string run_script(const std::string& python, std::vector<std::string> words) const;

  const PairedPlans& sides_;
  TemporaryFolder folder_{"mix two environments"};
  std::string base_python_, head_python_;  // empty unless they differ
  std::vector<Change> differences_;
  std::vector<std::string> bound_to_python_;
  int mixes_ = 0;
};

}  // namespace slowdiff
