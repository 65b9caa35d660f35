// cause: hot_function count_spaces
// flags: -fno-builtin
#include "common.h"

static char text[40000];

NAMED static void count_spaces(void) {
  for (size_t i = 0; SLOW ? i < strlen(text) : text[i] != 0; ++i) sink += text[i] == ' ';
}

int main(void) {
  memset(text, 'x', sizeof text - 1);
  usual_work();
  count_spaces();
}
