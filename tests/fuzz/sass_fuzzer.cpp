// Any text can be read as cuobjdump's and as nvdisasm's, and no kernel differs from itself.

#include <cstdint>
#include <cstdlib>

#include "reports/findings/causes/kernel_code.hpp"
#include "reports/import/kernel_resources.hpp"
#include "reports/import/sass_listing.hpp"
#include "support/strings.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace slowdiff;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  std::vector<KernelCode> kernels;
  for (auto& [architecture, functions] : read_resource_usage(text).cubins) {
    for (auto& [symbol, kernel] : functions) {
      kernel.symbol = symbol;
      kernel.architecture = architecture;
      kernels.push_back(kernel);
    }
  }
  report_of_kernels(std::move(kernels));

  SassListing listing([](const std::string& path) {
    return PlacedFrame{{.file = path}, path, !path.starts_with("/usr/")};
  });
  for (const std::string_view line : split(text, '\n')) listing.read_line(line);
  const auto functions = std::move(listing).finish();
  for (const auto& [name, code] : functions) {
    if (!kernel_code_changes(name, code, code, KernelTime::unknown).empty()) std::abort();
    kernel_code_changes(name, functions.begin()->second, code, KernelTime(size % 3));
  }
  return 0;
}
