#include "support/text.hpp"

#include <fmt/core.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <clocale>
#include <cwchar>

namespace slowdiff {
namespace {

// Combining marks take no room, so width alone does not bound a text's size.
constexpr std::size_t most_bytes_per_column = 4;

// C1 controls, line separators, overrides of direction, and the two that XML forbids.
bool is_wide_control(std::uint32_t code) {
  return (code >= 0x80 && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069) || code == 0xfffe || code == 0xffff;
}

// Asks the C library under a locale of our own, so that the user's changes nothing.
std::size_t width_of(std::uint32_t code) {
  if (code < 0x300) return 1;
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(utf8);
  const int width = wcwidth(static_cast<wchar_t>(code));
  uselocale(previous);
  return width < 0 ? 1 : static_cast<std::size_t>(width);
}

// The longest start of `text` that fits.
std::string_view start_within(std::string_view text, std::size_t width) {
  std::size_t end = 0;
  for (std::size_t used = 0; end < text.size();) {
    const Character character = first_character(text.substr(end));
    used += width_of(character.code);
    if (used > width || end > most_bytes_per_column * width) break;
    end += character.bytes;
  }
  return text.substr(0, end);
}

}  // namespace

Character first_character(std::string_view text) {
  const auto most = static_cast<std::int32_t>(std::min<std::size_t>(text.size(), U8_MAX_LENGTH));
  std::int32_t bytes = 0;
  UChar32 code = 0;
  U8_NEXT(text.data(), bytes, most, code);
  if (code < 0) return {static_cast<unsigned char>(text[0]), 1, false};
  return {static_cast<std::uint32_t>(code), static_cast<std::size_t>(bytes)};
}

std::string valid_utf8(std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    const Character next = first_character(text);
    valid += next.valid ? text.substr(0, next.bytes) : fmt::format("\\x{:02x}", next.code);
    text.remove_prefix(next.bytes);
  }
  return valid;
}

std::string printable(std::string_view text) {
  const auto is_plain = [](char letter) { return letter >= ' ' && letter <= '~'; };
  if (std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string shown;
  shown.reserve(text.size());
  while (!text.empty()) {
    const auto [code, bytes, valid] = first_character(text);
    if (code == '\n') {
      shown += "\\n";
    } else if (code == '\t') {
      shown += "\\t";
    } else if (!valid || code < 0x20 || code == 0x7f) {
      shown += fmt::format("\\x{:02x}", code);
    } else if (is_wide_control(code)) {
      shown += fmt::format("\\u{:04x}", code);
    } else {
      shown += text.substr(0, bytes);
    }
    text.remove_prefix(bytes);
  }
  return shown;
}

std::string printable_lines(std::string_view text) {
  std::string shown;
  for (const std::string_view line : split(text, '\n')) {
    shown += printable(replaced(line, "\t", " ")) + '\n';
  }
  shown.pop_back();
  return shown;
}

std::string markup_escaped(std::string_view text) {
  std::string out = replaced(text, "&", "&amp;");
  out = replaced(replaced(out, "<", "&lt;"), ">", "&gt;");
  return replaced(out, "\"", "&quot;");
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const Character character = first_character(text);
    width += width_of(character.code);
    text.remove_prefix(character.bytes);
  }
  return width;
}

std::string shorten(std::string_view text, std::size_t width) {
  if (start_within(text, width).size() == text.size()) return std::string(text);
  const std::size_t kept = std::max<std::size_t>(width, 1) - 1;
  const std::size_t end_width = kept / 3;
  std::string_view end =
      text.substr(text.size() - std::min(text.size(), most_bytes_per_column * end_width));
  while (!end.empty() && (!first_character(end).valid || display_width(end) > end_width)) {
    end.remove_prefix(first_character(end).bytes);
  }
  return fmt::format("{}…{}", start_within(text, kept - end_width), end);
}

std::vector<std::string> wrap(std::string_view text, std::size_t width) {
  std::vector<std::string> lines;
  std::size_t used = 0;
  for (const std::string_view word : split(text, ' ')) {
    const std::size_t word_width = display_width(word);
    if (lines.empty() || (word_width > 0 && used + 1 + word_width > width)) {
      lines.emplace_back(word);
      used = word_width;
    } else {
      lines.back().append(" ").append(word);
      used += 1 + word_width;
    }
  }
  return lines;
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace slowdiff
