#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>
#include "support/strings.hpp"

namespace slowdiff {

struct Character {
  std::uint32_t code = 0;
  std::size_t bytes = 1;
  bool valid = true;  // if not, `code` is one stray byte
};

// `text` is not empty.
Character first_character(std::string_view text);

// A byte that is no UTF-8 becomes the text \xff, so that names which differ only there stay
// distinct.
std::string valid_utf8(std::string_view text);

// One line of valid UTF-8 that cannot move the cursor or reorder its neighbours: control
// characters and stray bytes are spelled out, as \n, \x1b or \u202e.
std::string printable(std::string_view text);

// The same for each line of a longer text.
std::string printable_lines(std::string_view text);

// Printable lines as the text or an attribute of an XML or HTML element.
std::string markup_escaped(std::string_view text);

// The next three take printable text, and count in terminal columns.

std::size_t display_width(std::string_view text);

// Cuts the middle out, since the two ends are what tell long names apart.
std::string shorten(std::string_view text, std::size_t width);

// Breaks at spaces. A longer word stays whole, so that paths and ids can be copied.
std::vector<std::string> wrap(std::string_view text, std::size_t width);

// "1 case", "2 cases"
std::string counted(std::size_t count, std::string_view noun);

}  // namespace slowdiff
