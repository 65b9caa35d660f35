#pragma once

#include <optional>
#include <string>

#include "reports/model/report.hpp"

namespace slowdiff {

// The nearest code of the user's behind a finding. Each is absent where no place stands out.
class NearestCode {
 public:
  // `sign` is -1 where the head is faster.
  NearestCode(const Case& base, const Case& head, double sign);

  // `function` is named as in a profile's stacks.
  std::optional<Place> of_function(const std::string& function) const;
  // Its line under which the slower side spends most. A stored profile does not tell.
  std::optional<Place> of_caller(const std::string& function) const;
  std::optional<Place> of_calls(const std::string& syscall) const;
  std::optional<Place> of_wait(const std::string& syscall) const;
  std::optional<Place> of_page_faults() const;
  // Where Python's CPU time grew, among the files under `folder`.
  std::optional<Place> in_python(const std::string& folder = "") const;

 private:
  const Profile& slow_;
  const Profile& fast_;
};

// `function`, as a profile's stacks name it, with its line if `source` lies in it.
std::string placed_name(const std::string& function, const std::optional<Place>& source);
bool lies_in(const std::optional<Place>& source, const std::string& function);

// Sets the finding's source, and adds ", from parse (src/parse.c:12)" to its message.
void add_source(Finding& found, const std::optional<Place>& source);

}  // namespace slowdiff
