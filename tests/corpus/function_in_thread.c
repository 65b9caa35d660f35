// cause: hot_function compress_block
#include "common.h"

NAMED static void* compress_block(void* unused) {
  SPIN(SLOW ? 8 : 2);
  return unused;
}

int main(void) {
  pthread_t thread;
  usual_work();
  pthread_create(&thread, NULL, compress_block, NULL);
  pthread_join(thread, NULL);
}
