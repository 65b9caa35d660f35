#pragma once

#include <string_view>
#include <vector>

namespace slowdiff {

struct Token {
  std::string_view text;
  int line = 0;
  bool is_word = false;       // a name or a keyword
  bool in_directive = false;  // of the preprocessor
};

// The words, literals and single marks of a language of the C family, without its comments.
std::vector<Token> tokens_of(std::string_view text);

}  // namespace slowdiff
