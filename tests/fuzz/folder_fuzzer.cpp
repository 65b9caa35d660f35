// Any folder must be read, or refused with an InputError. Form feeds divide the input into files.

#include <cstdint>
#include <filesystem>
#include <fstream>

#include "reports/import/read_document.hpp"
#include "support/error.hpp"
#include "support/strings.hpp"
#include "tests/support/scratch_folder.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace slowdiff;
  constexpr const char* names[] = {"criterion/a/new/benchmark.json", "criterion/a/new/sample.json",
                                   "a.json", "a.json-bin/0.bin", "b.json"};
  const ScratchFolder folder;
  const auto parts = split({reinterpret_cast<const char*>(data), size}, '\f');
  for (std::size_t i = 0; i < std::min(parts.size(), std::size(names)); ++i) {
    if (parts[i].empty()) continue;
    const std::filesystem::path path = std::filesystem::path(folder.path()) / names[i];
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path, std::ios::binary) << parts[i];
  }
  try {
    read_report(folder.path());
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
