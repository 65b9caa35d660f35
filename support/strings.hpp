#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace slowdiff {

inline constexpr auto npos = std::string_view::npos;

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline bool is_one_of(char byte, std::string_view bytes) {
  return bytes.find(byte) != std::string_view::npos;
}

inline bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// "c.so" for "a/b/c.so".
inline std::string file_name(const std::string& path) {
  return path.substr(path.rfind('/') + 1);
}

// Whether `path` is that folder, or lies below it.
inline bool is_within(std::string_view folder, std::string_view path) {
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

// With `to` in place of each `from`, which is not empty.
std::string replaced(std::string_view text, std::string_view from, std::string_view to);

// Without spaces, tabs and line ends at either end.
std::string_view trim(std::string_view text);

// "a,,b" has three parts, and two that are not empty.
std::vector<std::string_view> split(std::string_view text, char separator);
std::vector<std::string_view> split_nonempty(std::string_view text, char separator);

// The runs of letters in a name, in lower case: "frameRate_2x" has "frame", "rate" and "x".
std::vector<std::string> words_of(std::string_view name);

// Leaves out empty parts.
std::string join(const std::vector<std::string>& parts, std::string_view separator);

}  // namespace slowdiff
