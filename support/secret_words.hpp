#pragma once

#include <cstddef>
#include <string_view>

// Where a value ends, in text that may be a script, an id, code or prose.
namespace slowdiff::secret_words {

struct Span {
  std::size_t begin = 0, end = 0;
};

bool is_word_letter(char letter);
// Names also have dots and dashes.
bool is_name_letter(char letter);
bool is_quote(char letter);
std::string_view unquoted(std::string_view value);

std::size_t skip_blanks(std::string_view text, std::size_t at);
// What is inside the quotes that open at `at`, or else the word that starts there.
Span word_at(std::string_view text, std::size_t at);
// The word after the flag that ends at `at`, in a command line or a list: ['--token', 'x'].
Span next_argument(std::string_view text, std::size_t at);
// The end of the value that starts at `begin`, after `name` and "=". Its quotes belong to it.
std::size_t end_of_value(std::string_view text, std::string_view name, std::size_t begin);

}  // namespace slowdiff::secret_words
