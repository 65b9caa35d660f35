// cause: waiting main nanosleep
#include "common.h"

int main(void) {
  usual_work();
  if (fork() == 0) {
    if (SLOW) usleep(5000);
    _exit(0);
  }
  wait(NULL);
}
