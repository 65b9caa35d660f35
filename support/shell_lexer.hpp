#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace slowdiff {

struct ShellToken {
  enum Kind {
    letter,        // one byte that stands for itself
    escape,        // a backslash, and the byte that it protects
    continuation,  // a backslash and a newline
    quote,         // one that opens or closes
    variable,      // $NAME, ${NAME}, $@ or a lone $
    bracket,       // opens or closes $( ), $(( )), ${ } or backticks
    blank,
    comment,
    control,        // one of | & ; ( ) and newline
    redirection,    // <, > or <<<
    here_document,  // <<END, or the line that ends its body
    quoted_body,    // the whole body of <<'END'
    end
  };
  enum Context { bare, single_quotes, double_quotes, arithmetic, body };

  Kind kind = end;
  Context context = bare;  // that it stands in
  bool is_nested = false;  // it is a bracket, or lies between two
  std::size_t offset = 0;
  std::string_view text;
  std::string_view body_of;  // the <<END of the here-document that it is part of

  // What a letter or an escape adds to its word.
  std::string_view value() const { return kind <= escape ? text.substr(text.size() - 1) : ""; }
};

// Follows just enough of the shell's grammar to know how each byte is quoted. Any text is a script:
// the tokens cover all of it, and the last is an empty `end`.
std::vector<ShellToken> shell_tokens(std::string_view script);

// How much of `text` comes before the line that ends the here-document which `opener` began.
std::size_t body_length(std::string_view opener, std::string_view text);

// Of the variable's name that `text` starts with.
std::size_t shell_name_length(std::string_view text);

}  // namespace slowdiff
