#include "support/secrets.hpp"

#include <crypt.h>
#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>

#include "support/error.hpp"
#include "support/secret_names.hpp"
#include "support/secret_spellings.hpp"
#include "support/secret_words.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

using namespace secret_words;

constexpr std::string_view stars = "***";

// yescrypt at the cost that Debian sets for login passwords, so that each guess is as costly.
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

std::uint32_t fast_hash(std::string_view text) {
  return static_cast<std::uint32_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()));
}

std::string_view without_prefix(std::string_view name) {
  return name.substr(name.starts_with("env.") ? 4 : 0);
}

// `token=ident` and `token=ident-8:` give the same.
std::string spelling_of(std::string_view name, std::string_view value) {
  const auto end = std::ranges::find_if_not(value, is_word_letter);
  return fmt::format("{}={}", name, std::string_view(value.begin(), end));
}

std::string_view value_in(std::string_view text, const SpelledSecret& secret) {
  return text.substr(secret.begin, secret.end - secret.begin);
}

}  // namespace

bool is_secret_name(std::string_view name) {
  return kind_of_name(name) == NameKind::secret;
}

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
  return std::ranges::any_of(spelled_secrets(text), [&](const SpelledSecret& secret) {
    return contains(value_in(text, secret), part);
  });
}

void Secrets::inherit(std::string_view setting) {
  const std::string_view name = setting.substr(0, setting.find('='));
  if (name.size() == setting.size()) return;
  inherited_name_ = name;
  learn(name, setting.substr(name.size() + 1));
  inherited_name_.clear();
}

void Secrets::learn(std::string_view name, std::string_view value) {
  if (is_secret_name(name)) return learn_secret(name, value);
  learn_from(value);
  if (kind_of_name(name) != NameKind::plain) learn_from(fmt::format("{}={}", name, value));
}

void Secrets::learn_secret(std::string_view name, std::string_view value) {
  value = trim(value);
  if (value.empty() || value.starts_with(stars)) return;
  const bool is_inherited = !inherited_name_.empty();
  values_.add(value, {.name = is_inherited ? inherited_name_ : std::string(without_prefix(name)),
                      .is_inherited = is_inherited});
}

void Secrets::learn_setting(std::string_view setting) {
  const std::size_t sign = setting.find('=');
  if (sign == npos || !std::ranges::all_of(setting.substr(0, sign), is_name_letter)) {
    return learn_from(setting);
  }
  learn(setting.substr(0, sign), setting.substr(sign + 1));
}

void Secrets::learn_from(std::string_view text) {
  for (const SpelledSecret& secret : spelled_secrets(text)) {
    if (is_reference(value_in(text, secret))) continue;
    const std::string_view value = unquoted(value_in(text, secret));
    // A harness's filter, such as -bench Lex/token=ident, must not hide what it chooses.
    const std::string_view before = text.substr(0, secret.begin);
    const bool may_be_filter =
        before.ends_with("token=") && secret.name == "token" && !contains(before, "://");
    if (may_be_filter && !looks_like_password(value)) continue;
    learn_secret(secret.name, replaced(value, "'\\''", "'"));
    // Quotes may hold more than the secret, as in 'Password=x;Server=y'.
    const std::string_view first = value.substr(0, value.find_first_of(";&,'\" "));
    if (looks_like_password(first)) learn_secret(secret.name, first);
  }
}

void Secrets::learn_harmless(std::string_view name) {
  if (name.find_first_of("=: ") == npos) return;
  for (const SpelledSecret& secret : spelled_secrets(name)) {
    harmless_.insert(spelling_of(secret.name, value_in(name, secret)));
  }
}

std::vector<Secrets::Hidden> Secrets::spelled_in(std::string_view text, Kind kind) const {
  std::vector<Hidden> hidden;
  for (const SpelledSecret& secret : spelled_secrets(text)) {
    const std::string_view value = value_in(text, secret);
    const KnownValue* origin = values_.find(unquoted(value));
    std::size_t end = secret.end;
    if (origin == nullptr && kind != Kind::id) {
      // Where the value is known, so is its end.
      const std::string_view rest = text.substr(secret.begin);
      const std::size_t size = values_.longest_at_start(rest);
      if (size > 0 && contains(" \n,:;/'\")", rest.substr(size, 1))) {
        origin = values_.find(rest.substr(0, size));
        end = secret.begin + size;
      }
    }
    const bool is_harmless =
        is_reference(value) || kind == Kind::harness_name ||
        (kind == Kind::message && harmless_.contains(spelling_of(secret.name, value)));
    if (origin != nullptr || !is_harmless) hidden.push_back({secret.begin, end, secret.name, true});
  }
  return hidden;
}

std::vector<Secrets::Hidden> Secrets::hidden_in(std::string_view text, Kind kind) const {
  std::vector<Hidden> hidden;
  if (kind != Kind::symbol) hidden = spelled_in(text, kind);
  for (const auto& [begin, end, origin] : values_.places_in(text, kind == Kind::message)) {
    hidden.push_back({begin, end, origin->name});
  }
  // Of two that start together, the one with a name beside it gives the digits.
  std::ranges::sort(hidden, {},
                    [](const Hidden& one) { return std::pair(one.begin, !one.is_spelled); });
  return hidden;
}

std::string Secrets::masked(std::string_view text, Kind kind) const {
  const std::vector<Hidden> hidden = hidden_in(text, kind);
  std::string result;
  std::size_t done = 0;
  for (auto next = hidden.begin(); next != hidden.end();) {
    Hidden one = *next;
    for (++next; next != hidden.end() && next->begin < one.end; ++next) {
      one.end = std::max(one.end, next->end);
    }
    result += text.substr(done, one.begin - done);
    const std::string_view value = text.substr(one.begin, one.end - one.begin);
    result += kind == Kind::message ? std::string(stars) : mask(one.name, value);
    done = one.end;
  }
  return result.append(text.substr(done));
}

std::string Secrets::mask(std::string_view name, std::string_view value) const {
  const KnownValue* origin = values_.find(unquoted(value));
  if (origin == nullptr || !origin->is_inherited) return mask_of(name, value);
  return fmt::format("{}{:08x}", stars, fast_hash(origin->name));
}

std::string Secrets::masked_value(std::string_view name, std::string_view value, Kind kind) const {
  // Most tools that record variables keep them under a prefix of their own.
  const NameKind own = std::max(kind_of_name(name), kind_of_name(name.substr(name.rfind('.') + 1)));
  const bool sounds_secret = own == NameKind::secret ||
                             (own == NameKind::password && looks_like_password(value)) ||
                             (own == NameKind::key && looks_random(value));
  const bool is_secret =
      sounds_secret && (kind != Kind::harness_name || values_.find(value) != nullptr);
  return is_secret ? mask(name, value) : masked(value, kind);
}

Secrets& known_secrets() {
  static Secrets known = [] {
    Secrets inherited;
    for (char** entry = environ; *entry != nullptr; ++entry) inherited.inherit(*entry);
    return inherited;
  }();
  return known;
}

std::string masked_start(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return std::string(text);
  return known_secrets().masked(text.substr(0, bytes + masking_context_bytes)).substr(0, bytes);
}

std::string masked_tail(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return std::string(text);
  text.remove_prefix(text.size() - std::min(text.size(), bytes + masking_context_bytes));
  std::string tail = known_secrets().masked(text);
  if (tail.size() <= bytes) return tail;
  tail.erase(0, tail.size() - bytes);
  if (const std::size_t line_end = tail.find('\n'); line_end < tail.size() / 2) {
    tail.erase(0, line_end + 1);
  }
  return tail;
}

}  // namespace slowdiff
