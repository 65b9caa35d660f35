// A quantity that is read must be finite, and must read back the same once it is printed.

#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "support/units.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace slowdiff;
  const auto quantity = parse_quantity({reinterpret_cast<const char*>(data), size});
  if (!quantity) return 0;
  const auto again = parse_quantity(plain_number(quantity->value));
  if (!std::isfinite(quantity->value) || !again || again->value != quantity->value) std::abort();
  for (const auto format : {format_seconds, format_bytes, format_count, format_change}) {
    if (format(quantity->value).empty()) std::abort();
  }
  return 0;
}
