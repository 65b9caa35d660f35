// A small hot loop with a branch.
int values[8192];

unsigned work(unsigned seed) {
  unsigned sum = seed;
  for (unsigned pass = 0; pass < 12; ++pass) {
    for (const volatile int* at = values; at != values + 8192; ++at) {
      if (*at < 0) return 0;
      sum += (unsigned)*at ^ pass;
    }
  }
  return sum;
}
