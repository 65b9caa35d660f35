#include "support/secret_spellings.hpp"

#include <algorithm>
#include <array>

#include "support/secret_names.hpp"
#include "support/secret_words.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

using namespace secret_words;

// A short flag that gives a password to the programs whose names start so.
struct PasswordFlag {
  std::string_view program, flag;
  bool is_joined = false;  // only as in -pVALUE
};

constexpr std::array<PasswordFlag, 16> password_flags{{{"mysql", "-p", true},
                                                       {"mariadb", "-p", true},
                                                       {"7z", "-p", true},
                                                       {"unrar", "-p", true},
                                                       {"sshpass", "-p"},
                                                       {"login", "-p"},
                                                       {"mongo", "-p"},
                                                       {"twine", "-p"},
                                                       {"redis-", "-a"},
                                                       {"valkey-", "-a"},
                                                       {"sqlcmd", "-P"},
                                                       {"zip", "-P"},
                                                       {"unzip", "-P"},
                                                       {"mosquitto_", "-P"},
                                                       {"ldap", "-w"},
                                                       {"openssl", "-k"}}};

bool is_scheme(std::string_view word) {
  return is_among(word, {"Bearer", "bearer", "Basic", "basic", "Token", "token", "ApiKey", "Bot",
                         "OAuth", "Negotiate", "Key", "SSWS"});
}

// Names that are ambiguous in prose, but not as flags.
bool is_login_flag(std::string_view name) {
  return name.starts_with('-') &&
         is_among(name.substr(name.rfind('-') + 1), {"pw", "pwd", "bearer", "jwt"});
}

// user:password, or a cookie's name=value.
bool looks_like_login(std::string_view value) {
  return looks_like_password(value) ||
         (value.find_first_of(":=") != npos && could_be_secret(value));
}

using Test = bool (*)(std::string_view);

class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  std::vector<SpelledSecret> scan() && {
    for (std::size_t at = 0; at < text_.size();) {
      start_ = at;
      while (at < text_.size() && is_name_letter(text_[at])) ++at;
      if (at == start_) {
        if (contains("\n;|&", text_.substr(at++, 1))) client_ = nullptr;
        continue;
      }
      name_ = text_.substr(start_, at - start_);
      after_ = at;
      read_name();
      if (!found_.empty()) at = std::max(at, found_.back().end);
    }
    return std::move(found_);
  }

 private:
  std::string_view of(Span span) const { return text_.substr(span.begin, span.end - span.begin); }
  std::string_view before() const { return text_.substr(0, start_); }
  std::string_view after() const { return text_.substr(after_); }

  bool take(std::string_view name, Span span, Test test = nullptr) {
    const std::string_view value = unquoted(of(span));
    if (value.empty() || value.starts_with("***") || (test != nullptr && !test(value))) {
      return false;
    }
    found_.push_back({name, span.begin, span.end});
    return true;
  }

  void read_name() {
    if (is_issued_token(name_) && !after().starts_with('=')) {
      take("TOKEN", {start_, start_ + name_.find_last_not_of('.') + 1});
    } else if (name_.ends_with("-----BEGIN")) {
      read_private_key();
    } else if (after().starts_with("://")) {
      read_url();
    } else if (after().starts_with('=')) {
      read_assignment();
    } else if (!read_field()) {
      name_.starts_with('-') ? read_flag() : read_word();
    }
  }

  void read_private_key() {
    constexpr std::string_view title_end = "PRIVATE KEY-----";
    const std::size_t title = after().substr(0, 40).find(title_end);
    if (title == npos) return;
    const std::size_t begin = after_ + title + title_end.size();
    take("KEY", {begin, std::min(text_.find("-----END", begin), text_.size())});
  }

  void read_url() {
    const std::size_t begin = after_ + 3;
    const std::string_view rest = text_.substr(begin, longest_url);
    const std::string_view url = rest.substr(0, rest.find_first_of(" \n'\""));
    if (url.starts_with("hooks.slack.com/") || url.starts_with("discord.com/api/webhooks/")) {
      take("URL", {begin + url.rfind('/') + 1, begin + url.size()});
      return;
    }
    const std::string_view place = url.substr(0, url.find('/'));
    const std::size_t colon = place.find(':');
    std::size_t at = place.rfind('@');
    // What is no port is the start of a password with a slash in it.
    if (at == npos && colon != npos && !place.starts_with('[') &&
        place.find_first_not_of("0123456789", colon + 1) != npos &&
        !is_reference(place.substr(colon + 1))) {
      at = url.find('@');
    }
    if (at == npos) return;
    const bool is_lone_user = at < colon && name_.starts_with("http");
    take("URL", {begin, begin + std::min(colon, at)},
         is_lone_user ? looks_like_password : looks_random);
    if (colon < at) take("URL", {begin + colon + 1, begin + at});
  }

  // NAME=VALUE
  void read_assignment() {
    if (after().starts_with("==")) return;
    if (read_login(word_at(text_, after_ + 1))) return;
    const NameKind kind = kind_of_name(name_);
    if (kind == NameKind::plain) return;
    if (kind == NameKind::password && after().starts_with("=(")) {  // auth=("user", "password")
      take(name_, next_argument(text_, word_at(text_, after_ + 2).end));
      return;
    }
    const Span value{after_ + 1, end_of_value(text_, name_, after_ + 1)};
    if (kind == NameKind::secret) {
      take(name_, value);
      return;
    }
    const bool is_query = before().ends_with('?') || before().ends_with('&');
    const bool is_connection_string = before().ends_with(';') && kind == NameKind::password;
    take(name_, value,
         is_connection_string ? could_be_secret
         : is_query           ? looks_like_password
                              : test_for(kind));
  }

  Test test_for(NameKind kind) const {
    if (kind == NameKind::key) return looks_random;
    const bool is_login = (has_user_ || client_ != nullptr) && name_.ends_with("pass");
    if (kind == NameKind::secret || is_login || is_login_flag(name_)) return could_be_secret;
    return name_.ends_with("pass") ? looks_like_password : looks_like_login;
  }

  // A header, JSON, YAML or code: `X-Api-Key: x`, {"token": "x"} or environ["TOKEN"] = "x".
  bool read_field() {
    const std::size_t sign = text_.find_first_not_of(" ]'\"\\", after_);
    if (sign == npos || (text_[sign] != ':' && text_[sign] != '=')) return false;
    if (contains(":=", text_.substr(sign + 1, 1))) return false;
    const NameKind kind = name_ == "PASS" ? NameKind::plain : kind_of_name(name_);  // of a test
    const bool is_arrow = text_.substr(sign).starts_with("=>");
    const Span value = word_at(text_, skip_blanks(text_, sign + (is_arrow ? 2 : 1)));
    if (kind == NameKind::plain) return value.begin == after_ + 1 && read_data_source(value);

    const bool is_code =
        is_quote(text_[value.begin - 1]) && (text_[sign] == '=' || is_quote(text_[sign - 1]));
    if (is_code && kind == NameKind::secret) return take(name_, value);
    if (const Span first = word_at(text_, value.begin); is_scheme(of(first))) {
      return take(name_, word_at(text_, skip_blanks(text_, first.end)), could_be_secret);
    }
    if ((name_.ends_with("Cookie") || name_ == "cookie") && contains(of(value), "=")) {
      return take(name_,
                  {value.begin, std::min(text_.find_first_of("'\"\n", value.begin), text_.size())});
    }
    return take(name_, value, test_for_field(kind, value));
  }

  // After a colon, a plain word is mostly prose, as in "unexpected token: identifier".
  Test test_for_field(NameKind kind, Span value) const {
    const bool is_header = (kind == NameKind::secret && contains(name_.substr(1), "-")) ||
                           name_.ends_with("Authorization");
    const bool is_openssl = name_ == "pass" && value.begin == after_ + 1;
    const bool is_setting = kind == NameKind::secret && !is_among(name_, {"token", "Token"}) &&
                            contains("\n", text_.substr(value.end, 1));
    if (is_header || is_openssl || is_setting) return could_be_secret;
    return kind == NameKind::key ? looks_random : looks_like_password;
  }

  // user:password@tcp(host)/database
  bool read_data_source(Span rest) {
    const std::size_t at = of(rest).rfind('@');
    if (at == npos) return false;
    const std::string_view host = of(rest).substr(at + 1);
    const bool is_certain = host.starts_with("tcp(") || host.starts_with("unix(");
    if (host.starts_with("sha256:")) return false;  // an image's tag
    return take("URL", {rest.begin, rest.begin + at}, is_certain ? nullptr : looks_like_password);
  }

  // -u user:password, which to other programs than curl may be a user and a group.
  bool read_login(Span value) {
    const bool ends_cluster = has_curl_ && name_.rfind('-') == 0 && name_.ends_with('u');  // -sSu
    if (!ends_cluster &&
        !is_among(name_, {"-u", "-U", "-a", "-A", "--user", "--proxy-user", "--username"})) {
      return false;
    }
    has_user_ = has_user_ || name_.starts_with("--");
    const std::size_t colon = of(value).find_first_of(name_ == "-U" ? ":%" : ":");
    if (colon == npos || of(value).substr(colon).starts_with("://")) return false;
    const bool is_certain = has_curl_ && name_ != "-a" && name_ != "-A";
    const bool took_user = take("URL", {value.begin, value.begin + colon}, looks_random);
    return take("URL", {value.begin + colon + 1, value.end},
                is_certain ? nullptr : looks_like_password) ||
           took_user;
  }

  void read_flag() {
    if (client_ != nullptr && name_.starts_with(client_->flag)) {
      const std::string_view flag = client_->flag;
      Span value = word_at(text_, start_ + flag.size());
      if (value.begin == value.end && !client_->is_joined) value = next_argument(text_, after_);
      client_ = nullptr;
      take(flag, value, could_be_secret);
      return;
    }
    const Span value = next_argument(text_, after_);
    if (read_login(value)) return;
    if (name_ == "-p" || name_ == "-P") take(name_, value, looks_random);
    if (has_curl_ && name_ == "-b") take(name_, value, looks_like_login);
    if (has_curl_ && name_.starts_with("-u") && after().starts_with(':')) {
      take("URL", word_at(text_, after_ + 1));
    } else if (name_.starts_with("-p") && !contains(name_.substr(1), "-")) {
      take("-p", word_at(text_, start_ + 2), looks_random);
    }
    if (!found_.empty() && found_.back().end > start_) return;
    const NameKind kind = kind_of_name(name_);
    if (kind != NameKind::plain && takes_a_value(name_)) take(name_, value, test_for(kind));
  }

  // A program's name, or prose such as `invalid token 'x'`.
  void read_word() {
    has_curl_ = has_curl_ || name_ == "curl";
    for (const PasswordFlag& known : password_flags) {
      if (name_.starts_with(known.program) && client_ == nullptr) client_ = &known;
    }
    if (after().starts_with('>') && before().ends_with('<')) {  // XML
      if (is_secret()) take(name_, word_at(text_, after_ + 1), could_be_secret);
    } else if (after().starts_with(' ')) {
      constexpr std::string_view filler = " provided:";
      const std::size_t gap = after().starts_with(filler) ? filler.size() : 0;
      read_prose(word_at(text_, skip_blanks(text_, after_ + gap)));
    }
  }

  void read_prose(Span value) {
    if (!looks_like_password(of(value))) return;
    if (name_ != "Bearer" && name_ != "login" && !is_secret()) return;
    // Parsers speak of tokens too, a login is mostly followed by a server or a user, and
    // `grep password src/main2.c` names a file.
    const bool may_be_file = name_ != "Bearer" && !is_quote(text_[value.begin - 1]) &&
                             of(value).find_first_of("/.") < of(value).size() - 1;
    const bool is_ambiguous = may_be_file || is_among(name_, {"token", "Token", "login"});
    take(name_, value, is_ambiguous ? looks_random : nullptr);
  }

  bool is_secret() const {
    const bool is_api_key =
        name_ == "key" && (before().ends_with("API ") || before().ends_with("api "));
    // Test runners print PASS, and the names of tests and files hold any word.
    const bool is_other = name_ == "PASS" || name_.starts_with("test") ||
                          name_.starts_with("Test") || before().ends_with('/');
    return is_api_key || (!is_other && kind_of_name(name_) == NameKind::secret);
  }

  static constexpr std::size_t longest_url = 4096;

  std::string_view text_;
  std::vector<SpelledSecret> found_;
  // The name at hand, and where it starts and ends.
  std::string_view name_;
  std::size_t start_ = 0, after_ = 0;
  // What the text has named so far.
  const PasswordFlag* client_ = nullptr;
  bool has_curl_ = false, has_user_ = false;
};

}  // namespace

std::vector<SpelledSecret> spelled_secrets(std::string_view text) {
  return Scanner(text).scan();
}

bool is_reference(std::string_view value) {
  if (value.size() > 2 && value.front() == '"' && value.back() == '"') {
    value = value.substr(1, value.size() - 2);
  }
  if (value.starts_with("$(") || value.starts_with("${{")) return true;
  const bool has_dollar = value.starts_with('$');
  value.remove_prefix(has_dollar ? 1 : 0);
  const bool has_braces = value.size() > 2 && value.front() == '{' && value.back() == '}';
  if (has_braces) value = value.substr(1, value.size() - 2);
  return (has_dollar || has_braces) && std::ranges::all_of(value, is_word_letter);
}

}  // namespace slowdiff
