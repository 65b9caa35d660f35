#include "support/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <span>

namespace slowdiff {
namespace {

// Small units divide, so that 200ms is the same double as 0.2.
struct Suffix {
  std::string_view text;
  Unit unit;
  double times = 1;
  double over = 1;
};

constexpr std::array suffixes{
    Suffix{"", Unit::none},
    Suffix{"%", Unit::fraction, 1, 100},
    Suffix{"B", Unit::bytes},
    Suffix{"kB", Unit::bytes, 1e3},
    Suffix{"KB", Unit::bytes, 1e3},
    Suffix{"MB", Unit::bytes, 1e6},
    Suffix{"GB", Unit::bytes, 1e9},
    Suffix{"TB", Unit::bytes, 1e12},
    Suffix{"kiB", Unit::bytes, 0x1p10},
    Suffix{"KiB", Unit::bytes, 0x1p10},
    Suffix{"MiB", Unit::bytes, 0x1p20},
    Suffix{"GiB", Unit::bytes, 0x1p30},
    Suffix{"TiB", Unit::bytes, 0x1p40},
    Suffix{"ns", Unit::seconds, 1, 1e9},
    Suffix{"us", Unit::seconds, 1, 1e6},
    Suffix{"µs", Unit::seconds, 1, 1e6},
    Suffix{"ms", Unit::seconds, 1, 1e3},
    Suffix{"s", Unit::seconds},
    Suffix{"min", Unit::seconds, 60},
    Suffix{"h", Unit::seconds, 3600},
};

// Takes a decimal number off the front of `text`.
std::optional<double> take_number(std::string_view& text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || !std::isfinite(number)) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return number;
}

std::optional<double> take_power(std::string_view& text) {
  const std::optional<double> base = take_number(text);
  if (!base || !text.starts_with('^')) return base;
  text.remove_prefix(1);
  const std::optional<double> exponent = take_number(text);
  if (!exponent) return std::nullopt;
  return std::copysign(std::pow(std::abs(*base), *exponent), *base);
}

std::string three_digits(double value) {
  const double size = std::abs(value);
  const int decimals = size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f}", value, decimals);
}

// `value` is in the first of `units`, and each is `step` times the one before.
std::string scaled(double value, double step, std::span<const char* const> units) {
  std::size_t unit = 0;
  for (; unit + 1 < units.size() && std::abs(value) >= 999.5; ++unit) value /= step;
  return fmt::format("{} {}", three_digits(value), units[unit]);
}

}  // namespace

std::optional<Quantity> parse_quantity(std::string_view text) {
  const std::optional<double> number = take_power(text);
  if (!number) return std::nullopt;
  if (text.size() > 1 && text.front() == ' ') text.remove_prefix(1);
  const auto* suffix = std::ranges::find(suffixes, text, &Suffix::text);
  if (suffix == suffixes.end()) return std::nullopt;
  const double value = *number * suffix->times / suffix->over;
  if (!std::isfinite(value)) return std::nullopt;
  return Quantity{suffix->unit == Unit::bytes ? std::round(value) : value, suffix->unit};
}

std::string plain_number(double value) {
  if (value == 0) return "0";
  const bool whole = value == std::trunc(value) && std::abs(value) < 1e21;
  return whole ? fmt::format("{:.0f}", value) : fmt::format("{}", value);
}

std::string format_seconds(double seconds) {
  if (seconds == 0) return "0 s";
  return scaled(seconds * 1e9, 1000, std::array{"ns", "us", "ms", "s"});
}

std::string format_bytes(double bytes) {
  if (std::abs(bytes) < 999.5) return format_count(bytes) + " B";
  return scaled(bytes / 1024, 1024, std::array{"KiB", "MiB", "GiB", "TiB"});
}

std::string format_count(double count) {
  if (count == 0) return "0";
  if (std::abs(count) < 999.5) return fmt::format("{:.3g}", count);
  if (std::abs(count) < 99999.5) return fmt::format("{:.0f}", count);
  return scaled(count / 1000, 1000, std::array{"k", "M", "G", "T"});
}

std::string format_change(double ratio) {
  return format_change_like(ratio, ratio);
}

std::string format_change_like(double ratio, double like) {
  if (like >= 1.995 || std::isinf(ratio)) return three_digits(ratio) + "×";
  // -99% would hide the difference between a hundred and a thousand times less.
  if (like > 0 && like < 0.1) return fmt::format("{:.2g}×", ratio);
  const double percent = (ratio - 1) * 100;
  if (std::abs(percent) < 0.05) return "+0.0%";
  return fmt::format("{:+.{}f}%", percent, std::abs(percent) < 9.95 ? 1 : 0);
}

std::string format_quantity(Quantity quantity) {
  if (quantity.unit == Unit::seconds) return format_seconds(quantity.value);
  if (quantity.unit == Unit::fraction) return fmt::format("{:.0f}%", 100 * quantity.value);
  return quantity.unit == Unit::bytes ? format_bytes(quantity.value) : format_count(quantity.value);
}

}  // namespace slowdiff
