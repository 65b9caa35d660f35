#ifndef SPIN_H
#define SPIN_H

#include <stdint.h>

/* Pure computation, in time proportional to `steps`. */
static inline uint64_t spin(uint64_t steps) {
  uint64_t state = 88172645463325252ULL;
  for (uint64_t i = 0; i < steps; ++i) {
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
  }
  return state;
}

#endif
