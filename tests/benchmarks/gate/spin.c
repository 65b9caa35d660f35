/* spin STEPS [N [TIMES]]: computes for STEPS steps; in one run of N, twice or TIMES as many. */
#include "spin.h"

#include <stdlib.h>
#include <sys/random.h>

int main(int argc, char** argv) {
  uint64_t steps = argc > 1 ? strtoull(argv[1], NULL, 10) : 0;
  const uint64_t one_in = argc > 2 ? strtoull(argv[2], NULL, 10) : 0;
  const uint64_t times = argc > 3 ? strtoull(argv[3], NULL, 10) : 2;
  uint64_t chance = 0;
  if (getrandom(&chance, sizeof chance, 0) < 0) return 1;
  if (one_in > 0 && chance % one_in == 0) steps *= times;
  return spin(steps) == 0;
}
