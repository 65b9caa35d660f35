// cause: waiting main poll
#include "common.h"

#include <poll.h>

static void* heartbeat(void* unused) {
  for (;;) usleep(500);
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, heartbeat, NULL);
  usual_work();
  poll(NULL, 0, SLOW ? 8 : 1);
}
