// Writes dates in the locale's own form.

#include <fmt/chrono.h>

int main() {
  const std::locale locale("C.UTF-8");
  std::size_t size = 0;
  for (std::time_t second = 0; second < 100000; ++second) {
    size += fmt::format(locale, "{:%c}", fmt::gmtime(second)).size();
  }
  return size > 0 ? 0 : 1;
}
