// cause: hot_function take_snapshot
// flags: -fno-builtin
#include "common.h"

static char source[200000], copy[sizeof source];

NAMED static void take_snapshot(void) {
  memcpy(copy, source, SLOW ? sizeof source : 64);
}

int main(void) {
  usual_work();
  for (int i = 0; i < 1500; ++i) take_snapshot();
}
