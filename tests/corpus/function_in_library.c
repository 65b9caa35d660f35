// cause: hot_function encode_frame
#include "common.h"

void encode_frame(int passes);

#ifdef LIBRARY
void encode_frame(int passes) {
  SPIN(passes);
}
#else
int main(void) {
  usual_work();
  encode_frame(SLOW ? 6 : 1);
}
#endif
