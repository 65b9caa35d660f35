#pragma once

#include <array>
#include <string>

namespace slowdiff {

// The values of --suite and of a scenario's "suite".
enum class SuiteChoice { automatic, off, gbench, nvbench, pytest, catch2, go, criterion, results };

inline constexpr std::array suite_names{"auto",   "off", "gbench",    "nvbench", "pytest",
                                        "catch2", "go",  "criterion", "results"};

inline const char* name_of(SuiteChoice choice) {
  return suite_names[static_cast<std::size_t>(choice)];
}

// Throws InputError; `what` names the option or key in it.
SuiteChoice parse_suite(const std::string& text, const std::string& what);

}  // namespace slowdiff
