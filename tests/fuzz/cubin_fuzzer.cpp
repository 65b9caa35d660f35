// Any file is refused with an InputError, or else has its fat binaries and its kernels inside
// itself.

#include <cstdint>
#include <cstdlib>

#include "app/device_code/binary_file.hpp"
#include "app/device_code/cubin.hpp"
#include "support/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace slowdiff;
  const Descriptor copy = make_memory_file({reinterpret_cast<const char*>(data), size});
  const std::string path = "/proc/self/fd/" + std::to_string(copy.get());
  try {
    const BinaryFile file(path);
    file.has_string("k", [](std::string_view text) { return text.empty(); });
    for (const CubinPlace& place : file.fat_binaries()) {
      if (place.offset + place.size > size) std::abort();
    }
    if (file.is_cubin()) kernels_in_cubin(path);
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
