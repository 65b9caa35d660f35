// Any names of runs, one a line, get an order. Each is also read as a date.

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "reports/import/run_order.hpp"
#include "support/strings.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace slowdiff;
  std::vector<std::string> names;
  for (const auto line : split({reinterpret_cast<const char*>(data), size}, '\n')) {
    const std::string& name = names.emplace_back(line);
    date_of_run({{"run.time", name}});
    date_of_run({{"run.commit.milliseconds", name}});
    if (!are_numbered_alike(name, name)) std::abort();
  }
  order_of_names(names, true);
  sort_by_number(names);
  const NameOrder order = order_of_names(names, true);
  if (order == NameOrder::by_number || order == NameOrder::contradicted) std::abort();
  return 0;
}
