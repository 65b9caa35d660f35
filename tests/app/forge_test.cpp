#include "app/git/forge.hpp"

#include <doctest/doctest.h>

namespace slowdiff {
namespace {

std::string address_on(const std::string& remote) {
  return address_of_line(remote, "abc", "src/a b.c", 7);
}

TEST_CASE("a line's address follows its forge, and holds no credentials") {
  for (const char* remote : {"https://github.com/o/r", "https://me:token@github.com/o/r.git",
                             "git@github.com:o/r.git", "ssh://git@github.com:22/o/r.git/"}) {
    CHECK(address_on(remote) == "https://github.com/o/r/blob/abc/src/a%20b.c#L7");
  }
  CHECK(address_on("https://gitlab.example.org:8443/g/s/r.git") ==
        "https://gitlab.example.org:8443/g/s/r/-/blob/abc/src/a%20b.c#L7");
  CHECK(address_on("git@bitbucket.org:o/r.git") ==
        "https://bitbucket.org/o/r/src/abc/src/a%20b.c#lines-7");
  for (const char* remote :
       {"", "/srv/github/r", "https://example.org/o/r", "https://github.com/o/r)x"})
    CHECK(address_on(remote).empty());
}

}  // namespace
}  // namespace slowdiff
