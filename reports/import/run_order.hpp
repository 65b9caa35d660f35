#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/model/environment.hpp"

// A history that is read in the wrong order hides a slowdown, or shows it as a gain.
namespace slowdiff {

// When a run was made, in seconds since 1970, if its file says so.
std::optional<double> date_of_run(const Environment& environment);

enum class NameOrder {
  as_given,
  by_number,     // they were sorted as text, with run-10 before run-2
  contradicted,  // by their numbers
  unknown,       // they were sorted as text, which tells nothing of commits, or of 31-12-2024
};

// The entries of a folder were not typed.
NameOrder order_of_names(const std::vector<std::string>& paths, bool may_be_typed);

// With run-9 before run-10.
void sort_by_number(std::vector<std::string>& paths);

// Whether two names differ in their numbers alone, as the runs of one series do.
bool are_numbered_alike(const std::string& one, const std::string& other);

}  // namespace slowdiff
