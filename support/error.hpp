#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace slowdiff {

// Bad usage or input. The message names the file, the place and the remedy.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The choice that `word` is probably a typing error for, or null.
const std::string* closest_choice(std::string_view word, const std::vector<std::string>& choices);

// The remedy for an unknown word: `did you mean "bulk"?` if a choice is close, else the choices.
std::string suggest(std::string_view word, const std::vector<std::string>& choices);

}  // namespace slowdiff
