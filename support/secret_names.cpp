#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <map>

#include "support/secrets.hpp"

namespace slowdiff {
namespace {

using Words = std::initializer_list<std::string_view>;

// These count at the end of a word too, as in PGPASSWORD.
const Words plain_secrets{"password", "passwd", "passphrase", "secret", "token", "apikey"};
// In a parameter or a flag these mostly mean something else, as in `sort --key=2`.
const Words secret_variables{"key",  "pass",   "sshpass", "pwd",        "pw",         "pat",
                             "auth", "cookie", "dsn",     "credential", "credentials"};
const Words before_secret_key{"api",     "access",  "secret", "private",
                              "license", "signing", "auth",   "encryption"};
// PAD_TOKEN, SORT_KEY and USE_AUTH.
const Words harmless_before{"max",       "min",   "num",     "n",    "per",    "first",   "last",
                            "next",      "start", "end",     "stop", "pad",    "eos",     "bos",
                            "unk",       "sep",   "cls",     "mask", "sort",   "cache",   "hash",
                            "group",     "join",  "foreign", "row",  "index",  "primary", "public",
                            "partition", "use",   "enable",  "no",   "skip",   "one",     "two",
                            "single",    "multi", "forward", "llvm", "render", "backward"};
// TOKEN_FILE, PASSWORD_LENGTH and SSH_AUTH_SOCK say something about a secret, and are none.
const Words harmless_after{
    "file",  "path",   "dir",     "sock",   "url",       "name",  "type",   "kind",    "mode",
    "size",  "len",    "length",  "bits",   "bytes",     "count", "limit",  "budget",  "rate",
    "max",   "min",    "dim",     "ids",    "rounds",    "cost",  "ttl",    "timeout", "cache",
    "range", "format", "enabled", "method", "algorithm", "batch", "bucket", "space",   "order"};

bool is_among(std::string_view word, Words words) {
  return std::ranges::find(words, word) != words.end();
}

// In lower case and without digits: "db" and "password", for DB_PASSWORD_2 or --dbPassword.
std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words;
  unsigned char previous = 0;
  for (const unsigned char letter : name) {
    if (std::isalpha(letter) != 0) {
      const bool is_hump = std::islower(previous) != 0 && std::isupper(letter) != 0;
      if (std::isalpha(previous) == 0 || is_hump) words.emplace_back();
      words.back() += static_cast<char>(std::tolower(letter));
    }
    previous = letter;
  }
  return words;
}

bool sounds_secret(std::string_view name) {
  const bool is_variable = name.starts_with("env.") || std::ranges::none_of(name, [](char letter) {
                             return letter >= 'a' && letter <= 'z';
                           });
  if (name.starts_with("env.")) name.remove_prefix(4);
  if (name == "PWD") return false;
  const std::vector<std::string> words = words_of(name);
  if (words.empty() || is_among(words.back(), harmless_after)) return false;
  // A variable may go on after the telling word, as in SECRET_KEY_BASE.
  for (std::size_t at = is_variable ? 0 : words.size() - 1; at < words.size(); ++at) {
    const std::string& word = words[at];
    const std::string_view before = at > 0 ? std::string_view(words[at - 1]) : "";
    if (word.ends_with("password") || word == "secret") return true;
    if (is_among(before, harmless_before)) continue;
    const auto ends_word = [&](std::string_view ending) { return word.ends_with(ending); };
    if (std::ranges::any_of(plain_secrets, ends_word)) return true;
    if (word == "key" && is_among(before, before_secret_key)) return true;
    if (is_variable && at + 1 == words.size() && is_among(word, secret_variables)) return true;
  }
  return false;
}

}  // namespace

bool is_secret_name(std::string_view name) {
  // Every case of a suite asks about the same few names.
  thread_local std::map<std::string, bool, std::less<>> known;
  if (const auto found = known.find(name); found != known.end()) return found->second;
  const bool is_secret = sounds_secret(name);
  if (known.size() < 1000) known.emplace(name, is_secret);
  return is_secret;
}

}  // namespace slowdiff
