#pragma once

namespace slowdiff {

struct Terminal {
  int columns = 80;
  bool color = false;
};

}  // namespace slowdiff
