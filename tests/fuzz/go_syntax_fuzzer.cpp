// Any text can be cut up as one of Go's patterns, with nothing lost, and as a list of its flags.

#include <cstdint>
#include <cstdlib>

#include "app/suites/go_syntax.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace slowdiff;
  const std::string text(reinterpret_cast<const char*>(data), size);
  std::string joined;
  for (const auto& [function, below] : go::alternatives_of(text))
    joined.append(function).append(below).append("|");
  if (joined != text + "|" || go::fields_of(text).size() > size) std::abort();
  return 0;
}
