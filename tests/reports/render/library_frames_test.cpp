#include <doctest/doctest.h>

#include "reports/model/diff.hpp"
#include "reports/model/frames.hpp"

namespace slowdiff {
namespace {

TEST_CASE("the frames that can fold are those of libraries, packages and Python itself") {
  const auto frame = [](const char* function, const std::string& path) {
    return PlacedFrame{.place = {function, path, 1}, .path = path, .is_users = true};
  };
  Profile base, head;
  base.libraries = {{"memcpy", "library.libc"}, {"undrawn", "library.libc"}};
  head.placed = {{.spent = Spent::python,
                  .frames = {frame("main", "/home/me/job.py"),
                             frame("unique", "/env/site-packages/numpy/sets.py"),
                             frame("deepcopy", "/usr/lib/python3.11/copy.py")}}};
  const StackChange stack{{"main (job.py)", "unique (sets.py)", "deepcopy (copy.py)", "memcpy"}};
  CHECK(library_frames({stack, stack}, base, head) ==
        std::vector<std::string>{"unique (sets.py)", "deepcopy (copy.py)", "memcpy"});
}

}  // namespace
}  // namespace slowdiff
