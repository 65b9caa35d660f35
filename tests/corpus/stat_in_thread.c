// cause: syscalls check_files stat
#include "common.h"

static void* check_files(void* unused) {
  struct stat status;
  for (int i = 0; i < (SLOW ? 6000 : 10); ++i) stat("/usr/bin/env", &status);
  return unused;
}

int main(void) {
  pthread_t thread;
  usual_work();
  pthread_create(&thread, NULL, check_files, NULL);
  pthread_join(thread, NULL);
}
