// cause: hot_function -
// flags: -s
#include "common.h"

int main(void) {
  usual_work();
  if (SLOW) usual_work();
}
