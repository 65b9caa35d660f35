// cause: page_faults clear_table
// flags: -fno-builtin
#include "common.h"

NAMED static void clear_table(char* table, size_t size) {
  memset(table, 1, size);
}

int main(void) {
  const size_t size = SLOW ? 40 << 20 : 1 << 20;
  usual_work();
  clear_table(malloc(size), size);
}
