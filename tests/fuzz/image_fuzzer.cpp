// Any two files can be compared as programs, and a program is the same as itself.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

#include "probes/stacks/program_image.hpp"

using namespace slowdiff;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const int file = memfd_create("image", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) < 0) std::abort();
  const std::optional<ProgramImage> image = read_image("/proc/self/fd/" + std::to_string(file));
  if (!image) return 0;
  static ProgramImage last;
  compare_images(last, *image);
  if (!compare_images(*image, *image).changed.empty()) std::abort();
  last = *image;
  return 0;
}
