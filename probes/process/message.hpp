#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace slowdiff {

// One line of the worker protocol (docs/architecture.md): a verb and its arguments, separated by
// spaces, with "%", space and newline written as %XX.
using Message = std::vector<std::string>;

// With its newline.
std::string encode_message(const Message& message);
Message decode_message(std::string_view line);

// Takes the first whole line off `buffer`; empty if there is none yet.
Message take_message(std::string& buffer);

std::string number_word(double number);
// The argument at `index` as a number; 0 if there is none.
double number_at(const Message& message, std::size_t index);

}  // namespace slowdiff
