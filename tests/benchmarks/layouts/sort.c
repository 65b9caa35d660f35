// Calls from the C library, and branches that are hard to predict.
#include <stdlib.h>

static int compare(const void* one, const void* other) {
  return *(const int*)one - *(const int*)other;
}

unsigned work(unsigned seed) {
  static int keys[1500];
  for (unsigned i = 0; i < 1500; ++i) {
    seed = seed * 1664525 + 1013904223;
    keys[i] = (int)(seed >> 12);
  }
  qsort(keys, 1500, sizeof *keys, compare);
  return (unsigned)keys[7];
}
