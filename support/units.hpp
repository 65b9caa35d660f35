#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace slowdiff {

enum class Unit { none, bytes, seconds, fraction };

struct Quantity {
  double value = 0;  // in bytes, seconds or parts of one
  Unit unit = Unit::none;
};

// Reads 12, 0.5, 1e6, 2^31, 50MB, 2GiB, 3s, 200ms or 5%, in any locale.
std::optional<Quantity> parse_quantity(std::string_view text);

// The shortest text that reads back as `value`; whole numbers have no exponent.
std::string plain_number(double value);

std::string format_seconds(double seconds);      // "6.13 ms"
std::string format_bytes(double bytes);          // "100 MiB"
std::string format_count(double count);          // "81", "0.25", "1.20 M"
std::string format_quantity(Quantity quantity);  // as one of those
std::string format_change(double ratio);         // "+4.2%", "-31%", "4.90×"
// In the unit that `like` has.
std::string format_change_like(double ratio, double like);

}  // namespace slowdiff
