// cause: syscalls main read
#include "common.h"

int main(void) {
  static char buffer[4096];
  usual_work();
  if (fork() == 0) {
    const int file = open("/dev/zero", O_RDONLY);
    for (long done = 0; done < 300000;) done += read(file, buffer, SLOW ? 16 : sizeof buffer);
    _exit(0);
  }
  wait(NULL);
}
