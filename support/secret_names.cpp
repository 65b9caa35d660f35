#include "support/secret_names.hpp"

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <map>

#include "support/strings.hpp"

namespace slowdiff {
namespace {

using Words = std::initializer_list<std::string_view>;

// These count at the end of a word too, as in PGPASSWORD.
const Words plain_secrets{"password", "passwd", "passphrase", "secret", "token", "apikey"};
// In a parameter or a flag these mostly mean something else, as in `sort --key=2`.
const Words secret_variables{"key",  "pass",   "sshpass", "pwd",        "pw",         "pat",
                             "auth", "cookie", "dsn",     "credential", "credentials"};
const Words before_secret_key{"api",     "access",  "secret", "private",
                              "license", "signing", "auth",   "encryption",
                              "account", "app",     "master", "subscription"};
// CI servers name things by these, as in SONAR_PROJECT_KEY.
const Words before_harmless_key{"project", "step", "job", "plan", "build", "issue", "shard"};
const Words password_names{"pass",          "pwd",    "pw",        "pat",     "auth",
                           "authorization", "bearer", "cookie",    "creds",   "credential",
                           "credentials",   "jwt",    "storepass", "keypass", "requirepass"};
const Words key_names{"key", "sig", "signature", "session", "sessionid", "accesskey", "secretkey"};
// PAD_TOKEN, SORT_KEY and USE_AUTH.
const Words harmless_before{
    "max",    "min",       "num",  "n",      "per",      "first",   "last", "next",  "start",
    "end",    "stop",      "pad",  "eos",    "bos",      "unk",     "sep",  "cls",   "mask",
    "sort",   "cache",     "hash", "group",  "join",     "foreign", "row",  "index", "primary",
    "public", "partition", "use",  "enable", "no",       "skip",    "one",  "two",   "single",
    "multi",  "forward",   "llvm", "render", "backward", "config"};
// TOKEN_FILE, PASSWORD_LENGTH and SSH_AUTH_SOCK say something about a secret, and are none.
const Words harmless_after{
    "file",  "path",   "dir",     "sock",   "url",       "name",  "type",   "kind",    "mode",
    "size",  "len",    "length",  "bits",   "bytes",     "count", "limit",  "budget",  "rate",
    "max",   "min",    "dim",     "ids",    "rounds",    "cost",  "ttl",    "timeout", "cache",
    "range", "format", "enabled", "method", "algorithm", "batch", "bucket", "space",   "order"};
const Words switch_verbs{"no",      "ask",    "prompt",  "skip",  "use",     "with",
                         "without", "show",   "hide",    "print", "require", "generate",
                         "reset",   "enable", "disable", "allow", "check"};

const Words switches{"true", "false", "none", "null",    "nil",   "yes",   "no",
                     "on",   "off",   "auto", "default", "unset", "empty", "stdin"};
// As in "--password requires a value".
const Words prose{"is",      "was",     "or",       "and",      "to",      "for",      "if",
                  "in",      "with",    "not",      "must",     "may",     "can",      "cannot",
                  "should",  "needs",   "requires", "required", "expects", "expected", "takes",
                  "missing", "invalid", "expired",  "option",   "flag",    "argument", "value",
                  "string",  "text",    "token",    "password", "secret",  "key"};
const Words defaults{"password", "secret",  "token",   "postgres", "mysql", "mariadb",
                     "redis",    "mongo",   "root",    "admin",    "user",  "guest",
                     "test",     "testing", "example", "dummy",    "fake",  "local"};
const Words terms{"oauth",  "sha",    "scram",  "hmac",    "aes",     "rsa",      "ed25519",
                  "base64", "argon2", "pbkdf2", "mem2reg", "reg2mem", "kerberos", "ntlm",
                  "sigv4",  "aws4",   "int",    "uint",    "float"};
const Words file_endings{".pem", ".key",  ".crt",  ".p12", ".pub", ".json", ".txt", ".csv",
                         ".yml", ".yaml", ".toml", ".env", ".bin", ".so",   ".py"};
const Words issued_prefixes{"ghp_",     "gho_",  "ghs_",  "ghu_",      "ghr_",     "github_pat_",
                            "glpat-",   "xoxb-", "xoxp-", "sk-",       "sk_live_", "sk_test_",
                            "rk_live_", "hf_",   "npm_",  "pypi-",     "AKIA",     "ASIA",
                            "AIza",     "ya29.", "eyJ",   "dckr_pat_", "hvs."};

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

bool is_lower(char letter) {
  return letter >= 'a' && letter <= 'z';
}

bool is_upper(char letter) {
  return letter >= 'A' && letter <= 'Z';
}

bool is_letter(char letter) {
  return is_lower(letter) || is_upper(letter);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(letter & 0xff));
  return lower;
}

bool sounds_secret(std::string_view name) {
  const bool is_variable = name.starts_with("env.") || std::ranges::none_of(name, is_lower);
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
    if (word == "key" && is_among(before, before_harmless_key)) continue;
    if (is_variable && at + 1 == words.size() && is_among(word, secret_variables)) return true;
  }
  return false;
}

NameKind classify(std::string_view name) {
  if (name.starts_with("-D")) name.remove_prefix(2);  // a property of Java's, or CMake's
  if (sounds_secret(name)) return NameKind::secret;
  const std::vector<std::string> words = words_of(name);
  if (words.empty() || (words.size() > 1 && is_among(words[words.size() - 2], harmless_before))) {
    return NameKind::plain;
  }
  if (is_among(words.back(), password_names)) return NameKind::password;
  return is_among(words.back(), key_names) ? NameKind::key : NameKind::plain;
}

// A key in base64 may start with a slash too.
bool is_path(std::string_view value) {
  if (value.starts_with("./") || value.starts_with("../") || value.starts_with("~/")) return true;
  if (std::ranges::any_of(file_endings, [&](auto ending) { return value.ends_with(ending); })) {
    return true;
  }
  const std::size_t slash = value.find('/', 1);
  return value.starts_with('/') && slash != value.npos &&
         std::ranges::all_of(value.substr(1, slash - 1), is_lower);
}

bool is_term(std::string_view value) {
  const std::string lower = lower_case(value);
  return std::ranges::any_of(terms, [&](std::string_view term) {
    return lower.starts_with(term) && lower.size() <= term.size() + 8 &&
           !is_letter(lower[term.size()]);
  });
}

}  // namespace

NameKind kind_of_name(std::string_view name) {
  // Every case of a suite asks about the same few names.
  thread_local std::map<std::string, NameKind, std::less<>> known;
  if (const auto found = known.find(name); found != known.end()) return found->second;
  const NameKind kind = classify(name);
  if (known.size() < 1000) known.emplace(name, kind);
  return kind;
}

bool takes_a_value(std::string_view flag) {
  const std::vector<std::string> words = words_of(flag);
  return words.size() < 2 || !is_among(words.front(), switch_verbs);
}

bool could_be_secret(std::string_view value) {
  if (value.empty() || contains("-<[", value.substr(0, 1)) || is_path(value)) return false;
  if (value.size() < 4 && std::ranges::all_of(value, is_digit)) return false;
  const std::string word = lower_case(value.substr(0, value.find_last_not_of(".,:]") + 1));
  return !word.empty() && !is_among(word, switches) && !is_among(word, prose);
}

bool looks_like_password(std::string_view value) {
  const bool is_mixed = value.find_first_of("0123456789!@#%^&*+") != value.npos &&
                        std::ranges::any_of(value, is_letter);
  const bool is_code = value.find_first_of("([") != value.npos;
  return looks_random(value) ||
         (value.size() >= 7 && is_mixed && !is_code && could_be_secret(value) && !is_term(value));
}

bool looks_random(std::string_view value) {
  if (value.size() < 10) return false;
  std::size_t digit_edges = 0, humps = 0;
  for (std::size_t at = 1; at < value.size(); ++at) {
    const char before = value[at - 1], letter = value[at];
    digit_edges += static_cast<std::size_t>((is_digit(before) && is_letter(letter)) ||
                                            (is_letter(before) && is_digit(letter)));
    humps += static_cast<std::size_t>(is_lower(before) && is_upper(letter));
  }
  const bool is_jumbled = digit_edges >= 4 || (digit_edges + humps >= 4 && digit_edges >= 2) ||
                          (value.size() >= 20 && humps * 5 >= value.size());
  return is_jumbled && could_be_secret(value);
}

bool is_issued_token(std::string_view word) {
  if (word.size() < 20) return false;
  return std::ranges::any_of(issued_prefixes, [&](std::string_view prefix) {
    if (!word.starts_with(prefix)) return false;
    const std::string_view rest = word.substr(prefix.size());
    // A variable or a model may start as the short ones do: hf_bert_base_uncased_fp16.
    if (is_upper(prefix.back())) return std::ranges::any_of(rest, is_digit) || word.size() == 20;
    if (prefix.starts_with("gh") || prefix.size() > 5) return true;
    return std::ranges::any_of(split(replaced(rest, "_", "-"), '-'), [](std::string_view part) {
      return part.size() >= 20 || looks_random(part);
    });
  });
}

bool is_common_value(std::string_view value) {
  const std::string word = lower_case(value);
  return is_among(word, switches) || is_among(word, defaults) || is_path(value);
}

}  // namespace slowdiff
