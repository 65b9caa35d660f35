// Each program here is built twice, with SLOW at 0 and at 1. Its first lines give the planted
// cause, as planted.py describes, and any compiler flags.
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAMED __attribute__((noipa))

static volatile uint64_t sink;

// About a millisecond of arithmetic for each unit, in the caller's own code.
#define SPIN(units)                                           \
  do {                                                        \
    uint64_t state = sink | 1;                                \
    for (long step = 0; step < (units) * 500000; ++step) {    \
      state = (state ^ (state >> 7)) * 0x9E3779B97F4A7C15ULL; \
    }                                                         \
    sink = state;                                             \
  } while (0)

// The work that both sides share, which is never the cause.
NAMED static void usual_work(void) {
  SPIN(5);
}
