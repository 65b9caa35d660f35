#include <cstdlib>

#include "app/workers/stepper/step_lines.hpp"

// The count does not depend on where the stream is cut.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  slowdiff::StepLines whole(R"(^s.*\d)"), halves = whole;
  const std::uint64_t first = halves.add(text.substr(0, size / 2));
  if (whole.add(text) != first + halves.add(text.substr(size / 2))) std::abort();
  return 0;
}
