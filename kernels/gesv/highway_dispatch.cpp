// What Highway's headers ask of its library. The wheel cannot carry that library, since
// conda-forge's build of it needs a newer libgcc than systems with glibc 2.28 have.
#include <hwy/targets.h>

namespace hwy {

int64_t SupportedTargets() {
  int64_t targets = HWY_STATIC_TARGET;
  if (__builtin_cpu_supports("x86-64-v3") && __builtin_cpu_supports("aes")) targets |= HWY_AVX2;
  if (__builtin_cpu_supports("x86-64-v4")) targets |= HWY_AVX3;
  return targets;
}

ChosenTarget& GetChosenTarget() {
  static ChosenTarget chosen;
  return chosen;
}

}  // namespace hwy
