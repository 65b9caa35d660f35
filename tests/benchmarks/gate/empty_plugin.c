#include <slowdiff/plugin.h>

static int run(void* state, uint64_t calls) {
  (void)state;
  for (uint64_t i = 0; i < calls; ++i) __asm__ volatile("");
  return SLOWDIFF_OK;
}

const slowdiff_workload* slowdiff_plugin(const char* name) {
  static const slowdiff_workload workload = {.version = SLOWDIFF_PLUGIN_VERSION, .run = run};
  (void)name;
  return &workload;
}
