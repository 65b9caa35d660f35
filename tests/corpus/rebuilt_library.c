// cause: environment decode_frame librebuilt_library
#include "common.h"

void decode_frame(void);

#ifdef LIBRARY
void decode_frame(void) {
  SPIN(SLOW ? 6 : 1);
}
#else
int main(void) {
  usual_work();
  decode_frame();
}
#endif
