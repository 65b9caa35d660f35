// A hash table with open addressing.
static unsigned slots[16384];

unsigned work(unsigned seed) {
  for (unsigned i = 0; i < 16384; ++i) slots[i] = 0;
  unsigned probes = 0;
  for (unsigned i = 0; i < 12000; ++i) {
    seed = seed * 1664525 + 1013904223;
    unsigned slot = seed >> 18;
    for (; slots[slot] != 0; ++probes) slot = (slot + 1) % 16384;
    slots[slot] = seed | 1;
  }
  return probes;
}
