// cause: hot_function make_nodes
// flags: -fno-builtin
#include "common.h"

NAMED static void make_nodes(int count) {
  for (int i = 0; i < count; ++i) free(calloc(1, 64 + i % 1000));
}

int main(void) {
  usual_work();
  make_nodes(SLOW ? 200000 : 1000);
}
