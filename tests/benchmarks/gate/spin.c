/* spin STEPS [N]: computes for STEPS steps, and in one run of N for twice as many. */
#include "spin.h"

#include <stdlib.h>
#include <sys/random.h>

int main(int argc, char** argv) {
  uint64_t steps = argc > 1 ? strtoull(argv[1], NULL, 10) : 0;
  const uint64_t one_in = argc > 2 ? strtoull(argv[2], NULL, 10) : 0;
  uint64_t chance = 0;
  if (getrandom(&chance, sizeof chance, 0) < 0) return 1;
  if (one_in > 0 && chance % one_in == 0) steps *= 2;
  return spin(steps) == 0;
}
