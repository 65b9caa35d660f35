// An interpreter's switch.
unsigned char code[] = {0, 1, 2, 0, 3, 4, 1, 5, 2, 4, 0, 3, 5, 1, 4, 2};

unsigned work(unsigned seed) {
  unsigned first = seed;
  unsigned second = 1;
  for (unsigned step = 0; step < 50000; ++step) {
    switch (code[step % sizeof code]) {
      case 0:
        first += second;
        break;
      case 1:
        second ^= first >> 3;
        break;
      case 2:
        first *= 5;
        break;
      case 3:
        second += step;
        break;
      case 4:
        first -= second << 1;
        break;
      case 5:
        second = ~second;
        break;
      default:
        return 0;
    }
  }
  return first + second;
}
