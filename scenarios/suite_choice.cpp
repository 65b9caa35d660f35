#include "scenarios/suite_choice.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.hpp"

namespace slowdiff {

SuiteChoice parse_suite(const std::string& text, const std::string& what) {
  const auto* found = std::ranges::find(suite_names, text);
  if (found != suite_names.end()) return static_cast<SuiteChoice>(found - suite_names.begin());
  throw InputError(fmt::format("{}: unknown harness \"{}\"; {}", what, text,
                               suggest(text, {suite_names.begin(), suite_names.end()})));
}

}  // namespace slowdiff
