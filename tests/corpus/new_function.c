// cause: hot_function validate_input
#include "common.h"

NAMED static void validate_input(void) {
  SPIN(4);
}

int main(void) {
  usual_work();
  if (SLOW) validate_input();
}
