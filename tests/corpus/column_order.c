// cause: hot_function sum_grid
// flags: -O1
#include "common.h"

enum { side = 1024 };
static int grid[side][side];

NAMED static void sum_grid(void) {
  uint64_t sum = 0;
  for (int i = 0; i < side; ++i) {
    for (int j = 0; j < side; ++j) sum += SLOW ? grid[j][i] : grid[i][j];
  }
  sink = sum;
}

int main(void) {
  memset(grid, 1, sizeof grid);
  for (int i = 0; i < 4; ++i) sum_grid();
}
