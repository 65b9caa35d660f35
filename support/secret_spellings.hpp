#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace slowdiff {

// A value that the text around it shows to be a secret.
struct SpelledSecret {
  std::string_view name;  // "DB_PASSWORD", "--token", or "URL" for a URL's password
  std::size_t begin = 0, end = 0;
};

// Those of a command line, an id, code or a program's error, in their order. Values that are
// masked already are left out. docs/output.md lists the spellings.
std::vector<SpelledSecret> spelled_secrets(std::string_view text);

// $TOKEN, "${TOKEN}", $(cat file) and {token} only say where the value is.
bool is_reference(std::string_view value);

}  // namespace slowdiff
