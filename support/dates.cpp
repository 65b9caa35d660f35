#include "support/dates.hpp"

#include <cstring>
#include <ctime>

namespace slowdiff {

std::optional<double> parse_date(const std::string& text) {
  std::tm time{};
  const char* rest = strptime(text.c_str(), "%Y-%m-%d", &time);
  if (rest == nullptr || *rest == '\0') return std::nullopt;
  rest = strptime(rest + 1, "%H:%M:%S", &time);
  if (rest == nullptr) return std::nullopt;
  strptime(rest + std::strspn(rest, ".0123456789"), "%z", &time);
  const long offset_seconds = time.tm_gmtoff;
  return static_cast<double>(timegm(&time) - offset_seconds);
}

}  // namespace slowdiff
