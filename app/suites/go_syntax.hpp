#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace slowdiff::go {

// One alternative of a -bench pattern. "Sort/ints|Parse" has {"Sort", "/ints"} and {"Parse", ""}.
struct Alternative {
  std::string function, below;
};

std::vector<Alternative> alternatives_of(std::string_view pattern);

// The words of GOFLAGS or of -exec. One that starts with a quote runs to the same quote.
std::vector<std::string> fields_of(std::string_view text);

}  // namespace slowdiff::go
