// cause: page_faults fill_buffer
#include "common.h"

enum { size = 1 << 20 };

NAMED static void fill_buffer(char* buffer) {
  for (int i = 0; i < size; i += 4096) buffer[i] = 1;
}

int main(void) {
  char* buffer = NULL;
  usual_work();
  for (int i = 0; i < 30; ++i) {
    if (SLOW && buffer != NULL) munmap(buffer, size);
    if (SLOW || buffer == NULL) {
      buffer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
    fill_buffer(buffer);
  }
}
