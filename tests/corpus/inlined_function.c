// cause: hot_function mix_bits
// flags: -g
#include "common.h"

static inline __attribute__((always_inline)) void mix_bits(void) {
  SPIN(SLOW ? 6 : 1);
}

int main(void) {
  usual_work();
  mix_bits();
}
