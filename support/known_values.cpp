#include "support/known_values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "support/secret_names.hpp"
#include "support/secret_words.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

using secret_words::is_name_letter;
using secret_words::is_word_letter;

// Away from its name, a shorter value cannot be told from ordinary text.
constexpr std::size_t shortest_in_message = 4, shortest_in_id = 6;
// One this long is no part of another word by chance.
constexpr std::size_t shortest_embedded = 8;
constexpr std::size_t piece_size = 8;
// A shorter piece of a value may be an ordinary word, unless it has a digit or a capital.
constexpr std::size_t shortest_plain_piece = 16;
// Values are added as they matter: our own environment first, and the ids of a file last.
constexpr std::size_t most_pieces = 50'000;

std::size_t first_two(std::string_view text) {
  return static_cast<std::size_t>((text[0] & 0xff) << 8 | (text[1] & 0xff));
}

std::size_t common_size(std::string_view one, std::string_view other) {
  return static_cast<std::size_t>(std::ranges::mismatch(one, other).in1 - one.begin());
}

std::string percent_encoded(std::string_view value) {
  std::string encoded;
  for (const char letter : value) {
    encoded += is_name_letter(letter) || letter == '~' ? std::string(1, letter)
                                                       : fmt::format("%{:02X}", letter & 0xff);
  }
  return encoded;
}

std::string percent_decoded(std::string_view value) {
  std::string decoded;
  for (std::size_t at = 0; at < value.size(); ++at) {
    unsigned code = 0;
    const char* digits = value.data() + at + 1;
    const bool is_code = value[at] == '%' && at + 2 < value.size() &&
                         std::from_chars(digits, digits + 2, code, 16).ptr == digits + 2;
    decoded += is_code ? static_cast<char>(code) : value[at];
    if (is_code) at += 2;
  }
  return decoded;
}

// A variable's value is meant to be secret. That of a flag may only have been taken for one.
bool may_hide_in_id(std::string_view value, const KnownValue& origin) {
  const auto is_lower = [](char letter) { return std::islower(letter & 0xff) != 0; };
  const bool is_size = value.size() <= 12 && value.find_first_not_of('0', 2) == value.npos;
  const bool is_variable = origin.is_inherited || std::ranges::none_of(origin.name, is_lower);
  const bool is_distinct = looks_like_password(value) || contains(value, " ") || value.size() >= 16;
  return value.size() >= shortest_in_id && !is_size && (is_variable || is_distinct);
}

bool is_telling(std::string_view piece) {
  const auto is_rare = [](char one) {
    return std::isdigit(one & 0xff) != 0 || std::isupper(one & 0xff) != 0;
  };
  const auto is_letter = [](char one) { return std::isalpha(one & 0xff) != 0; };
  return piece.size() >= shortest_plain_piece ||
         (std::ranges::any_of(piece.substr(1), is_rare) && std::ranges::any_of(piece, is_letter));
}

}  // namespace

void KnownValues::add(std::string_view value, const KnownValue& origin) {
  if (values_.contains(value)) return;
  add_form(std::string(value), origin);
  if (std::ranges::all_of(value, is_name_letter) || is_common_value(value)) return;
  add_form(percent_encoded(value), origin);
  add_form(percent_decoded(value), origin);
  add_form(replaced(replaced(replaced(value, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n"), origin);
  add_form(replaced(value, "'", "'\\''"), origin);
}

void KnownValues::add_form(const std::string& value, const KnownValue& origin) {
  if (!values_.emplace(value, origin).second) return;
  if (value.size() < shortest_in_message || is_common_value(value)) return;
  first_two_letters_.set(first_two(value));
  if (value.size() <= piece_size || pieces_.size() >= most_pieces) return;
  for (std::size_t at = 0; at + piece_size <= value.size(); ++at) {
    pieces_.try_emplace(value.substr(at, piece_size), long_values_.size(), at);
  }
  long_values_.push_back(value);
}

const KnownValue* KnownValues::find(std::string_view value) const {
  const auto found = values_.find(value);
  return found == values_.end() ? nullptr : &found->second;
}

std::size_t KnownValues::longest_at_start(std::string_view text) const {
  while (!text.empty()) {
    const auto after = values_.upper_bound(text);
    if (after == values_.begin()) break;
    const std::string& nearest = std::prev(after)->first;
    if (text.starts_with(nearest)) return nearest.size();
    text = text.substr(0, common_size(text, nearest));
  }
  return 0;
}

KnownValues::Place KnownValues::whole_value_at(std::string_view text, std::size_t at,
                                               bool is_message) const {
  const std::string_view value = text.substr(at, longest_at_start(text.substr(at)));
  if (value.size() < shortest_in_message || is_common_value(value)) return {};
  const std::size_t end = at + value.size();
  const bool is_in_word =
      (at > 0 && is_word_letter(text[at - 1])) || (end < text.size() && is_word_letter(text[end]));
  const bool is_in_mask = text.substr(0, at).ends_with("***") && value.size() <= 8;
  if (is_in_mask || (is_in_word && value.size() < shortest_embedded)) return {};
  const KnownValue* origin = find(value);
  return is_message || may_hide_in_id(value, *origin) ? Place{at, end, origin} : Place{};
}

void KnownValues::add_pieces_in(std::string_view text, std::vector<Place>& places) const {
  for (std::size_t at = 0; !pieces_.empty() && at + piece_size <= text.size(); ++at) {
    const auto found = pieces_.find(text.substr(at, piece_size));
    if (found == pieces_.end()) continue;
    const std::string_view value = long_values_[found->second.first];
    const std::size_t size = common_size(text.substr(at), value.substr(found->second.second));
    if (!is_telling(text.substr(at, size))) continue;
    places.push_back({at, at + size, find(value)});
    at += size - piece_size;  // the next piece may overlap this one
  }
}

std::vector<KnownValues::Place> KnownValues::places_in(std::string_view text,
                                                       bool is_message) const {
  std::vector<Place> places;
  if (values_.empty()) return places;
  for (std::size_t at = 0; at + shortest_in_message <= text.size(); ++at) {
    if (!first_two_letters_[first_two(text.substr(at))]) continue;
    if (const Place place = whole_value_at(text, at, is_message); place.origin != nullptr) {
      places.push_back(place);
    }
  }
  if (is_message) add_pieces_in(text, places);
  return places;
}

}  // namespace slowdiff
