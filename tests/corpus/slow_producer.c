// cause: waiting produce nanosleep
#include "common.h"

static int ends[2];

static void* produce(void* unused) {
  for (int i = 0; i < 10; ++i) {
    if (SLOW) usleep(500);
    sink += write(ends[1], "x", 1);
  }
  return unused;
}

int main(void) {
  pthread_t thread;
  char item;
  usual_work();
  sink += pipe(ends);
  pthread_create(&thread, NULL, produce, NULL);
  for (int i = 0; i < 10; ++i) sink += read(ends[0], &item, 1);
}
