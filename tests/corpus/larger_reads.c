// cause: syscalls main getrandom
#include "common.h"

#include <sys/random.h>

int main(void) {
  static char key[40000];
  usual_work();
  for (int i = 0; i < 50; ++i) sink += getrandom(key, SLOW ? sizeof key : 32, 0);
}
