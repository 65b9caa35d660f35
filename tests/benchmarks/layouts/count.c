// A small hot loop.
unsigned char text[16384];

unsigned work(unsigned seed) {
  unsigned count = 0;
  for (unsigned i = 0; i < sizeof text; ++i) count += text[i] == (unsigned char)seed;
  for (unsigned pass = 0; pass < 6; ++pass) {
    for (const volatile unsigned char* at = text; at != text + sizeof text; ++at)
      count += *at == 10;
  }
  return count;
}
