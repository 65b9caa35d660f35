#include "support/secrets.hpp"

#include <crypt.h>
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <memory>

#include "support/error.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view stars = "***";
constexpr std::size_t mask_size = stars.size() + 8;
// Away from its name, a shorter value cannot be told from ordinary text.
constexpr std::size_t shortest_lone_value = 4;
// One this long is no part of another word by chance.
constexpr std::size_t shortest_embedded_value = 8;

bool is_word_letter(char letter) {
  return std::isalnum(letter & 0xff) != 0 || letter == '_';
}

bool is_name_letter(char letter) {
  return is_word_letter(letter) || letter == '.' || letter == '-';
}

bool is_quote(char letter) {
  return letter == '\'' || letter == '"';
}

// yescrypt at the cost that Debian sets for login passwords, so that each guess is as dear.
// The salt is fixed, since two machines must agree.
std::uint32_t slow_hash(const std::string& text) {
  constexpr std::size_t piece_bytes = CRYPT_MAX_PASSPHRASE_SIZE - 128;
  const auto scratch = std::make_unique<crypt_data>();
  std::string hash;
  for (std::size_t at = 0; at < text.size(); at += piece_bytes) {
    hash += text.substr(at, piece_bytes);
    const char* result = crypt_rn(hash.c_str(), "$y$j9T$slowdiff", scratch.get(), sizeof *scratch);
    if (result == nullptr) throw InputError("masking a secret needs libcrypt 4.3 and 16 MiB free");
    hash = result;
  }
  std::uint32_t folded = 0;
  for (const char letter : hash) folded = folded * 257 + static_cast<unsigned char>(letter);
  return folded;
}

// Where a secret's value lies in a text.
struct Assignment {
  std::string_view name;
  std::size_t begin = 0, end = 0;
};

std::size_t closing_quote(std::string_view text, std::size_t at, char quote) {
  for (; at < text.size(); ++at) {
    if (text[at] == quote) return at;
    if (text[at] == '\\' && quote == '"') ++at;
  }
  return npos;
}

std::size_t end_of_shell_word(std::string_view text, std::size_t at) {
  for (; at < text.size() && std::string_view(" \t\n;&|<>)").find(text[at]) == npos; ++at) {
    if (text[at] == '\\') {
      ++at;
    } else if (is_quote(text[at])) {
      const std::size_t closing = closing_quote(text, at + 1, text[at]);
      if (closing == npos) break;
      at = closing;
    }
  }
  return std::min(at, text.size());
}

// An id or a list of settings quotes nothing, so a value lasts until the next NAME=.
std::size_t end_of_setting(std::string_view text, std::size_t at) {
  for (; at < text.size() && text[at] != '\n'; ++at) {
    const std::string_view rest = text.substr(at);
    if (rest.starts_with(": ") || rest.starts_with("; ")) break;
    if (rest[0] != ',' && rest[0] != ' ') continue;
    const auto after = std::find_if_not(rest.begin() + 1, rest.end(), is_name_letter);
    if (after > rest.begin() + 1 && after != rest.end() && *after == '=') break;
  }
  return at;
}

std::size_t end_of_value(std::string_view text, std::string_view name, std::size_t begin) {
  const std::string_view before = text.substr(0, begin - 1 - name.size());
  const bool is_in_id = (before.ends_with('/') || before.ends_with(',')) && !contains(before, " ");
  if (is_in_id || name.starts_with("env.")) return end_of_setting(text, begin);
  // The quotes of env 'TOKEN=a b' hold one value, and those of sh -c 'TOKEN=a b' a script.
  if (!before.empty() && is_quote(before.back()) &&
      !before.substr(0, before.size() - 1).ends_with("c ")) {
    std::size_t closing = closing_quote(text, begin, before.back());
    while (closing != npos && text.substr(closing).starts_with("'\\''")) {
      closing = closing_quote(text, closing + 4, '\'');
    }
    if (closing != npos && closing > begin) return closing;
  }
  return end_of_shell_word(text, begin);
}

std::string_view name_before(std::string_view text, std::size_t end) {
  std::size_t start = end;
  while (start > 0 && is_name_letter(text[start - 1])) --start;
  return text.substr(start, end - start);
}

// The secret whose name is parted from its value by the = or : at `sign`; empty if there is none.
Assignment assignment_at(std::string_view text, std::size_t sign) {
  if (text.substr(sign).starts_with("://")) {  // postgres://user:password@host
    const std::string_view place = text.substr(0, text.find_first_of(" \n/'\"", sign + 3));
    const std::size_t colon = place.find(':', sign + 1), at = place.rfind('@');
    return at != npos && colon < at ? Assignment{"URL", colon + 1, at} : Assignment{};
  }
  if (const auto name = name_before(text, sign); text[sign] == '=' && is_secret_name(name)) {
    return {name, sign + 1, end_of_value(text, name, sign + 1)};
  }
  // Code and JSON: environ["TOKEN"] = "x", or {"token": "x"}.
  const std::size_t quote = text.find_first_not_of(' ', sign + 1);
  if (sign == 0 || quote == npos || !is_quote(text[quote])) return {};
  const std::size_t name_end = text.find_last_not_of(" ]'\"", sign - 1) + 1;
  const std::string_view name = name_before(text, name_end);
  // Prose such as `no token: "x"` has no quotes around the name.
  if ((text[sign] == ':' && !is_quote(text[name_end])) || !is_secret_name(name)) return {};
  const std::size_t closing = closing_quote(text, quote + 1, text[quote]);
  return closing == npos ? Assignment{} : Assignment{name, quote + 1, closing};
}

// The first one whose = or : is at `from` or later; empty if there is none.
Assignment next_assignment(std::string_view text, std::size_t from) {
  for (; (from = text.find_first_of("=:", from)) != npos; ++from) {
    if (const Assignment found = assignment_at(text, from); found.end > found.begin) return found;
  }
  return {};
}

// $TOKEN, "${TOKEN}", $(cat file) and {token} only say where the value is.
bool is_reference(std::string_view value) {
  if (value.size() > 2 && value.front() == '"' && value.back() == '"') {
    value = value.substr(1, value.size() - 2);
  }
  if (value.starts_with("$(")) return true;
  const bool has_dollar = value.starts_with('$');
  value.remove_prefix(has_dollar ? 1 : 0);
  const bool has_braces = value.size() > 2 && value.front() == '{' && value.back() == '}';
  if (has_braces) value = value.substr(1, value.size() - 2);
  return (has_dollar || has_braces) && std::ranges::all_of(value, is_word_letter);
}

bool starts_with_value(std::string_view text, std::string_view value) {
  return text == value ||
         (text.starts_with(value) && contains(" \n,:;/'\")", text.substr(value.size(), 1)));
}

std::string_view without_prefix(std::string_view name) {
  return name.substr(name.starts_with("env.") ? 4 : 0);
}

bool is_too_common(const std::string& value) {
  return value.size() < shortest_lone_value || value == "true" || value == "false" ||
         value == "none";
}

}  // namespace

bool is_mask(std::string_view value) {
  return value.size() == mask_size && value.starts_with(stars) &&
         value.find_first_not_of("0123456789abcdef", stars.size()) == npos;
}

std::string mask_of(std::string_view name, std::string_view value) {
  if (value.empty() || is_mask(value)) return std::string(value);
  thread_local std::map<std::string, std::string> masks;
  const std::string text = fmt::format("{}={}", without_prefix(name), value);
  std::string& mask = masks[text];
  if (mask.empty()) mask = fmt::format("{}{:08x}", stars, slow_hash(text));
  return mask;
}

bool is_in_secret(std::string_view text, std::string_view part) {
  for (Assignment found; (found = next_assignment(text, found.end)).end != 0;) {
    if (contains(text.substr(found.begin, found.end - found.begin), part)) return true;
  }
  return false;
}

void Secrets::learn(std::string_view name, std::string_view value) {
  is_secret_name(name) ? learn_secret(name, value) : learn_from(value);
}

void Secrets::learn_secret(std::string_view name, std::string_view value) {
  value = trim(value);
  if (value.empty() || value.starts_with(stars)) return;
  values_by_name_[std::string(without_prefix(name))].emplace(value);
}

void Secrets::learn_setting(std::string_view setting) {
  const std::size_t sign = setting.find('=');
  if (sign == npos || name_before(setting, sign).size() != sign) return learn_from(setting);
  learn(setting.substr(0, sign), setting.substr(sign + 1));
}

void Secrets::learn_from(std::string_view text) {
  for (Assignment found; (found = next_assignment(text, found.end)).end != 0;) {
    std::string_view value = text.substr(found.begin, found.end - found.begin);
    if (is_reference(value)) continue;
    if (value.size() > 1 && is_quote(value.front()) && value.front() == value.back()) {
      value = value.substr(1, value.size() - 2);
    }
    learn_secret(found.name, value);
  }
}

std::string Secrets::masked(std::string_view text) const {
  std::string result;
  std::size_t done = 0;
  for (Assignment found; (found = next_assignment(text, done)).end != 0;) {
    const std::string_view rest = text.substr(found.begin);
    std::string_view value = rest.substr(0, found.end - found.begin);
    bool is_plain = is_reference(value);
    if (const auto known = values_by_name_.find(without_prefix(found.name));
        known != values_by_name_.end()) {
      // Where the value is known, so is its end.
      for (const std::string& one : known->second) {
        if (!starts_with_value(rest, one)) continue;
        value = one;
        is_plain = false;
      }
    }
    if (is_mask(rest.substr(0, mask_size))) value = rest.substr(0, mask_size);
    result += without_values(std::string(text.substr(done, found.begin - done)));
    result += is_plain ? std::string(value) : mask_of(found.name, value);
    done = found.begin + value.size();
  }
  return result + without_values(std::string(text.substr(done)));
}

std::string Secrets::without_values(std::string text) const {
  // The longest first, since one value may hold another.
  std::vector<std::string_view> present;
  for (const auto& [name, values] : values_by_name_) {
    for (const std::string& value : values) {
      if (!is_too_common(value) && contains(text, value)) present.emplace_back(value);
    }
  }
  std::ranges::sort(present, std::greater(), &std::string_view::size);
  for (const std::string_view value : present) {
    for (std::size_t at = 0; (at = text.find(value, at)) != npos; ++at) {
      const bool is_in_word =
          (at > 0 && is_word_letter(text[at - 1])) || is_word_letter(text[at + value.size()]);
      if (value.size() >= shortest_embedded_value || !is_in_word) {
        text.replace(at, value.size(), stars);
      }
    }
  }
  return text;
}

}  // namespace slowdiff
