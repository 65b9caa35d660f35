// cause: hot_function update_index
// flags: -fno-omit-frame-pointer
#include "common.h"

NAMED static void update_index(void) {
  SPIN(SLOW ? 4 : 1);
}

int main(void) {
  for (int i = 0; i < 3; ++i) usual_work();
  update_index();
}
