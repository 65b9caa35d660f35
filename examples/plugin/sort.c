/* Sorts `size` random integers by `method`. Build and run it with:
 *
 *   cc -O2 -shared -fPIC -I../../kernels/include sort.c -o libsort.so
 *   slowdiff run sort.json
 */
#include <slowdiff/plugin.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  const slowdiff_host* host;
  void (*sort)(uint32_t* values, size_t size);
  size_t size;
  uint32_t* input;
  uint32_t* values; /* a copy of the input for each call between two resets */
} State;

static int compare(const void* left, const void* right) {
  const uint32_t a = *(const uint32_t*)left, b = *(const uint32_t*)right;
  return (a > b) - (a < b);
}

static void library_sort(uint32_t* values, size_t size) {
  qsort(values, size, sizeof *values, compare);
}

static void insertion_sort(uint32_t* values, size_t size) {
  for (size_t next = 1; next < size; ++next) {
    const uint32_t value = values[next];
    size_t at = next;
    for (; at > 0 && values[at - 1] > value; --at) values[at] = values[at - 1];
    values[at] = value;
  }
}

static void teardown(void* opaque) {
  State* state = opaque;
  free(state->input);
  free(state);
}

static int setup(const slowdiff_host* host, void** out) {
  const char* method = host->text("method");
  const int by_insertion = method != NULL && strcmp(method, "insertion") == 0;
  const double wanted = host->number("size", 1000);
  if (wanted < 1 || wanted > 1e12) return host->fail("size must be from 1 to 1e12");
  const size_t size = (size_t)wanted;
  if (by_insertion && size > 1000000) return host->skip("insertion sort would take minutes");

  /* A short sort is too quick to time alone, so it gets several copies per reset. */
  const size_t copies = 1 + 16384 / size;
  const size_t bytes = (1 + copies) * size * sizeof(uint32_t);
  const int status = host->need_memory(bytes);
  if (status != SLOWDIFF_OK) return status;
  host->allow_calls_per_reset(copies);
  host->set_work("items", wanted);

  State* state = malloc(sizeof *state);
  uint32_t* input = malloc(bytes);
  if (state == NULL || input == NULL) {
    free(state);
    free(input);
    return host->fail("out of memory");
  }
  for (size_t i = 0; i < size; ++i) input[i] = (uint32_t)rand();
  *state = (State){host, by_insertion ? insertion_sort : library_sort, size, input, input + size};
  *out = state;
  return SLOWDIFF_OK;
}

/* Without this, every call but the first would sort what is sorted already. */
static int reset(void* opaque, uint64_t calls) {
  State* state = opaque;
  for (uint64_t call = 0; call < calls; ++call) {
    memcpy(state->values + call * state->size, state->input, state->size * sizeof(uint32_t));
  }
  return SLOWDIFF_OK;
}

static int run(void* opaque, uint64_t calls) {
  State* state = opaque;
  for (uint64_t call = 0; call < calls; ++call) {
    state->sort(state->values + call * state->size, state->size);
  }
  return SLOWDIFF_OK;
}

static int verify(void* opaque) {
  const State* state = opaque;
  uint32_t difference = 0;
  for (size_t i = 0; i < state->size; ++i) {
    if (i > 0 && state->values[i - 1] > state->values[i]) return state->host->fail("not sorted");
    difference += state->values[i] - state->input[i];
  }
  return difference == 0 ? SLOWDIFF_OK : state->host->fail("the values changed");
}

const slowdiff_workload* slowdiff_plugin(const char* name) {
  static const slowdiff_workload workload = {.version = SLOWDIFF_PLUGIN_VERSION,
                                             .setup = setup,
                                             .reset = reset,
                                             .run = run,
                                             .verify = verify,
                                             .teardown = teardown};
  (void)name;
  return &workload;
}
