// cause: hot_function render_page
// flags: -fno-omit-frame-pointer
#include "common.h"

NAMED static void render_page(void) {
  SPIN(SLOW ? 8 : 2);
}

int main(void) {
  usual_work();
  if (fork() == 0) {
    render_page();
    _exit(0);
  }
  wait(NULL);
}
