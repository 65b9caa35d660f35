/* A noisy neighbour: sweeps 64 MiB in bursts of 20-400 ms, with pauses of 20-600 ms. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum { size = 64 << 20, stride = 64, chunk = 1 << 20 };

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

int main(void) {
  static volatile char memory[size];
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  srand48(getpid());
  for (size_t start = 0;;) {
    for (const double end = now() + 0.02 + 0.38 * drand48(); now() < end;) {
      for (size_t i = start; i < start + chunk; i += stride) ++memory[i];
      start = (start + chunk) % size;
    }
    usleep((useconds_t)(20e3 + 580e3 * drand48()));
  }
}
