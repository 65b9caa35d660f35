// What a program prints when it lists nothing, a form feed, and what it prints when it lists all.
// Its benchmarks' names start with "BM_".

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "app/suites/printed_names.hpp"
#include "support/strings.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace slowdiff;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const std::size_t middle = std::min(text.find('\f'), size);
  PrintedNames printed;
  for (const auto line : split(text.substr(0, middle), '\n')) printed.learn_chatter(line);
  std::vector<std::string> lines;
  for (const auto line : split(text.substr(std::min(middle + 1, size)), '\n')) {
    if (printed.may_be_name(line)) lines.emplace_back(line);
  }
  const auto is_name = [](const std::string& line) { return line.starts_with("BM_"); };
  const std::vector<std::string> names = printed.confirmed(
      lines, [&](std::span<const std::string> some) { return std::ranges::any_of(some, is_name); });
  if (std::ranges::count_if(names, is_name) < std::ranges::count_if(lines, is_name)) std::abort();
  if (!names.empty() && !(is_name(names.front()) && is_name(names.back()))) std::abort();
  return 0;
}
