// cause: syscalls main write
#include "common.h"

int main(void) {
  FILE* log = fopen("/dev/null", "w");
  usual_work();
  for (int i = 0; i < 20000; ++i) {
    fputs("a line of the log\n", log);
    if (SLOW) fflush(log);
  }
}
