/* The interface between slowdiff and a workload, built in or yours. C99 or C++.
 *
 * A workload lives in a fresh process: setup, then (reset, run, wait) many times, then verify and
 * teardown. Only run and wait are timed. Later versions add fields at the end of both structs, so
 * a plugin built against this header keeps working. */
#ifndef SLOWDIFF_PLUGIN_H
#define SLOWDIFF_PLUGIN_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SLOWDIFF_PLUGIN_VERSION 1

/* What every step returns. */
enum { SLOWDIFF_OK = 0, SLOWDIFF_FAILED = 1, SLOWDIFF_SKIPPED = 2 };

/* What slowdiff offers a workload. The pointer stays valid until teardown. */
typedef struct slowdiff_host {
  uint32_t version;

  /* A parameter as text, or NULL if the case has none of that name. */
  const char* (*text)(const char* name);
  /* A parameter as a number, or `fallback` if the case has none. Other text fails the case. */
  double (*number)(const char* name, double fallback);

  /* Give the reason and return the matching status: `return host->fail("wrong sum");` */
  int (*fail)(const char* reason);
  int (*skip)(const char* reason);

  /* Call before allocating, and return its result unless that is SLOWDIFF_OK: a case too large for
   * the free memory is skipped. */
  int (*need_memory)(uint64_t bytes);
  /* A workload with a reset gets one call per reset. This allows up to `calls`. */
  void (*allow_calls_per_reset)(uint64_t calls);

  /* The work in one call, reported as a rate. `unit` is "bytes", "items" or "flop". */
  void (*set_work)(const char* unit, double per_call);
  /* A figure of your own, which --metric can gate. */
  void (*set_counter)(const char* name, double value);
  /* A fact that affects speed, such as a library's version. Diffs list those that change. */
  void (*set_environment)(const char* key, const char* value);
  /* Reports a one-off cost, such as creating a handle, beside the first call. */
  void (*set_cold_seconds)(const char* phase, double seconds);

  /* Call in setup, before any CUDA call. Returns the cudaStream_t to launch on; slowdiff then
   * synchronises the device and times it by events. Where no GPU works it returns NULL, having
   * given the reason: return SLOWDIFF_SKIPPED. */
  void* (*cuda_stream)(void);
} slowdiff_host;

/* Only `run` is required. */
typedef struct slowdiff_workload {
  uint32_t version; /* SLOWDIFF_PLUGIN_VERSION */
  int (*setup)(const slowdiff_host* host, void** state);
  /* Restores the inputs that the next `calls` calls will use up. */
  int (*reset)(void* state, uint64_t calls);
  /* Does the work `calls` times. The loop is yours, so that a call costs no dispatch. */
  int (*run)(void* state, uint64_t calls);
  /* Blocks until asynchronous work is done. CUDA work needs none. */
  int (*wait)(void* state);
  /* Checks the output of the last run. */
  int (*verify)(void* state);
  void (*teardown)(void* state);
} slowdiff_workload;

/* The one symbol that a plugin exports. `name` is the scenario's, for libraries that hold several
 * workloads; return NULL for one that you do not know. */
__attribute__((visibility("default"))) const slowdiff_workload* slowdiff_plugin(const char* name);

#ifdef __cplusplus
}
#endif

#endif
