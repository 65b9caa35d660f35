// cause: syscalls main clone
#include "common.h"

int main(void) {
  usual_work();
  for (int i = 0; i < (SLOW ? 30 : 1); ++i) {
    if (fork() == 0) _exit(0);
    wait(NULL);
  }
}
