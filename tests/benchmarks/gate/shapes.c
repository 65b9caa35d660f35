/* shapes SHAPE AMOUNT: does work of one shape, in time proportional to AMOUNT. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

enum { most_threads = 4, tasks = 64, block_bytes = 4096, memory_bytes = 16 << 20 };

static uint64_t amount;
static atomic_int tasks_taken;

static int compute(uint64_t steps) {
  return spin(steps) == 0;
}

static uint32_t chance(uint32_t below) {
  uint32_t bits = 0;
  return getrandom(&bits, sizeof bits, 0) < 0 ? 0 : bits % below;
}

static void* take_tasks(void* unused) {
  while (atomic_fetch_add(&tasks_taken, 1) < tasks) {
    if (compute(amount / tasks)) abort();
  }
  return unused;
}

static int in_threads(int count) {
  pthread_t threads[most_threads];
  for (int i = 0; i < count; ++i) pthread_create(&threads[i], NULL, take_tasks, NULL);
  for (int i = 0; i < count; ++i) pthread_join(threads[i], NULL);
  return 0;
}

static int in_child(void) {
  if (fork() == 0) _exit(compute(amount));
  int status = 1;
  wait(&status);
  return status;
}

static int yielding(void) {
  for (int i = 0; i < tasks; ++i) {
    if (compute(amount / tasks)) return 1;
    sched_yield();
  }
  return 0;
}

static int write_and_read(void) {
  static char block[block_bytes];
  const int file = open(".", O_TMPFILE | O_RDWR, 0600);
  for (uint64_t i = 0; i < amount; ++i) {
    if (write(file, block, sizeof block) < 0) return 1;
  }
  lseek(file, 0, SEEK_SET);
  while (read(file, block, sizeof block) > 0) {
  }
  return 0;
}

static int sweep_memory(void) {
  static volatile char memory[memory_bytes];
  for (uint64_t i = 0; i < amount; ++i) ++memory[i * 4160 % memory_bytes];
  return 0;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const char* shape = argv[1];
  amount = strtoull(argv[2], NULL, 10);
  if (strcmp(shape, "main") == 0) return compute(amount);
  if (strcmp(shape, "thread") == 0) return in_threads(1);
  if (strcmp(shape, "two-threads") == 0) return in_threads(2);
  if (strcmp(shape, "pool") == 0) return in_threads(most_threads);
  if (strcmp(shape, "child") == 0) return in_child();
  if (strcmp(shape, "yield") == 0) return yielding();
  if (strcmp(shape, "file") == 0) return write_and_read();
  if (strcmp(shape, "memory") == 0) return sweep_memory();
  if (strcmp(shape, "bimodal") == 0) return compute(chance(10) < 3 ? 2 * amount : amount);
  /* Microseconds, give or take a sixth: a standard deviation of 10%. */
  if (strcmp(shape, "sleep") == 0) return usleep(amount * (833 + chance(334)) / 1000);
  return 2;
}
