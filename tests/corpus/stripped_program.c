// cause: hot_function without symbols
// flags: -s
#include "common.h"

int main(void) {
  usual_work();
  if (SLOW) usual_work();
}
