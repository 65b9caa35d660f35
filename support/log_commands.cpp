#include "support/log_commands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>
#include <vector>

#include "support/text.hpp"

namespace slowdiff {
namespace {

bool is_space(std::uint32_t code) {
  return code <= ' ' || code == 0xa0 || code == 0x1680 || (code >= 0x2000 && code <= 0x200a) ||
         code == 0x202f || code == 0x205f || code == 0x3000;
}

// The runner trims any space of Unicode, and its comparison may pass over what has no width.
std::size_t end_of_indent(std::string_view text, std::size_t at) {
  while (at < text.size() && text[at] != '\n') {
    const Character next = first_character(text.substr(at));
    const bool is_blank = is_space(next.code) || display_width(text.substr(at, next.bytes)) == 0;
    if (!is_blank) break;
    at += next.bytes;
  }
  return at;
}

std::vector<std::size_t> places_to_escape(std::string_view text, Escape escape) {
  std::vector<std::size_t> places;
  for (std::size_t at = 0; (at = text.find("##", at)) != text.npos; ++at) {
    const std::string_view rest = text.substr(at + 2);
    if (rest.starts_with('[') || rest.starts_with("vso[") || rest.starts_with("teamcity[")) {
      places.push_back(at + 1);
    }
  }
  // In JSON, no name starts a line.
  for (std::size_t at = 0; escape != Escape::json && at < text.size();) {
    at = end_of_indent(text, at);
    if (text.substr(at).starts_with("::")) places.push_back(at);
    at = std::min(text.find('\n', at), text.size()) + 1;
  }
  std::ranges::sort(places);
  return places;
}

std::string escaped(char letter, Escape escape) {
  if (escape == Escape::json) return fmt::format("\\u{:04x}", letter & 0xff);
  return escape == Escape::xml ? fmt::format("&#{};", letter & 0xff) : std::string{'\\', letter};
}

}  // namespace

std::string without_log_commands(std::string text, Escape escape) {
  const std::vector<std::size_t> places = places_to_escape(text, escape);
  if (places.empty()) return text;
  std::string result;
  std::size_t done = 0;
  for (const std::size_t at : places) {
    result.append(text, done, at - done).append(escaped(text[at], escape));
    done = at + 1;
  }
  return result.append(text, done);
}

}  // namespace slowdiff
