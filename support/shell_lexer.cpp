#include "support/shell_lexer.hpp"

#include <algorithm>
#include <cctype>
#include <string>
#include <utility>

#include "support/strings.hpp"

namespace slowdiff {
namespace {

using enum ShellToken::Kind;
using enum ShellToken::Context;

// Of $NAME or ${NAME}, and 0 for any other ${.
std::size_t variable_length(std::string_view text) {
  const std::size_t start = text.starts_with("${") ? 2 : 1;
  const bool is_all = text.size() > start && is_one_of(text[start], "@*");
  const std::size_t stop = start + (is_all ? 1 : shell_name_length(text.substr(start)));
  return start == 1 ? stop : text.substr(stop).starts_with('}') ? stop + 1 : 0;
}

std::size_t delimiter_start(std::string_view opener) {
  return std::min(opener.find_first_not_of(" \t", opener.starts_with("<<-") ? 3 : 2),
                  opener.size());
}

class ShellLexer {
 public:
  // `body_of` is empty unless `script` ends with the body of a here-document.
  ShellLexer(std::string_view script, std::string_view body_of, std::vector<ShellToken>& tokens)
      : script_(script),
        body_of_(body_of),
        tokens_(tokens),
        open_{{body_of.empty() ? bare : body}} {}

  void read_from(std::size_t start) {
    for (at_ = start; at_ < script_.size();) read_token(script_.substr(at_));
  }

 private:
  struct Scope {
    ShellToken::Context context;
    char closer = 0;
    bool is_nested = false;
  };

  void add(ShellToken::Kind kind, std::size_t length = 1) {
    const Scope& scope = open_.back();
    tokens_.push_back({kind, scope.context, scope.is_nested || kind == bracket, at_,
                       script_.substr(at_, length), body_of_});
    at_ += tokens_.back().text.size();
    if (kind != continuation) starts_word_ = kind == blank || kind == control;
  }

  void enter(ShellToken::Kind kind, std::size_t length, ShellToken::Context inner, char closer) {
    add(kind, length);
    open_.push_back({inner, closer, tokens_.back().is_nested});
    starts_word_ = true;
  }

  void read_token(std::string_view rest) {
    const auto [context, closer, is_nested] = open_.back();
    if (closer != 0 && rest[0] == closer) {
      add(is_one_of(closer, "'\"") ? quote : bracket);
      return open_.pop_back();
    }
    if (context == single_quotes) return add(letter);
    if (rest.starts_with("\\\n")) return add(continuation, 2);
    if (rest[0] == '\\' && rest.size() > 1 && (context == bare || is_one_of(rest[1], "$`\"\\")))
      return add(escape, 2);
    if (is_one_of(rest[0], "$`")) return read_expansion(rest);
    if (rest[0] == '(' && closer == ')') return enter(bracket, 1, context, ')');
    if (rest[0] == '{' && closer == '}') return enter(letter, 1, context, '}');
    context == bare ? read_unquoted(rest) : add(letter);
  }

  void read_expansion(std::string_view rest) {
    if (rest[0] == '`') return enter(bracket, 1, bare, '`');
    if (rest.starts_with("$("))
      return enter(bracket, 2, rest.starts_with("$((") ? arithmetic : bare, ')');
    const std::size_t length = variable_length(rest);
    length > 0 ? add(variable, length) : enter(bracket, 2, open_.back().context, '}');
  }

  void read_unquoted(std::string_view rest) {
    if (is_one_of(rest[0], "'\""))
      return enter(quote, 1, rest[0] == '"' ? double_quotes : single_quotes, rest[0]);
    if (open_.back().closer == '}') return add(letter);
    if (rest[0] == '#' && starts_word_) return add(comment, rest.find('\n'));
    if (rest.starts_with("<<<")) return add(redirection, 3);
    if (rest.starts_with("<<")) {
      add(here_document, rest.find_first_of(" \t\n;&|<>()", delimiter_start(rest)));
      return pending_.push_back(tokens_.back().text);
    }
    if (is_one_of(rest[0], "<>")) return add(redirection);
    add(is_one_of(rest[0], " \t") ? blank : is_one_of(rest[0], "|&;()\n") ? control : letter);
    if (rest[0] != '\n' || !body_of_.empty()) return;
    for (const std::string_view opener : std::exchange(pending_, {})) read_body(opener);
  }

  void read_body(std::string_view opener) {
    const std::size_t length = body_length(opener, script_.substr(at_));
    body_of_ = opener;
    if (opener.find_first_of("'\"\\") != opener.npos) {
      add(quoted_body, length);
    } else {
      ShellLexer(script_.substr(0, at_ + length), opener, tokens_).read_from(at_);
      at_ += length;
    }
    add(here_document, std::min(script_.find('\n', at_), script_.size()) + 1 - at_);
    body_of_ = {};
    starts_word_ = true;
  }

  std::string_view script_, body_of_;
  std::vector<ShellToken>& tokens_;
  std::vector<Scope> open_;
  std::vector<std::string_view> pending_;  // here-documents whose bodies follow this line
  std::size_t at_ = 0;
  bool starts_word_ = true;
};

}  // namespace

std::vector<ShellToken> shell_tokens(std::string_view script) {
  std::vector<ShellToken> tokens;
  ShellLexer(script, {}, tokens).read_from(0);
  tokens.push_back({.offset = script.size()});
  return tokens;
}

std::size_t body_length(std::string_view opener, std::string_view text) {
  std::string delimiter(opener.substr(delimiter_start(opener)));
  std::erase_if(delimiter, [](char byte) { return is_one_of(byte, "'\"\\"); });
  for (std::size_t start = 0; start < text.size();) {
    std::string_view line = text.substr(start, text.find('\n', start) - start);
    const std::size_t next = start + line.size() + 1;
    while (opener.starts_with("<<-") && line.starts_with('\t')) line.remove_prefix(1);
    if (line == delimiter) return start;
    start = next;
  }
  return text.size();
}

std::size_t shell_name_length(std::string_view text) {
  const auto is_in_name = [](char byte) { return std::isalnum(byte & 0xff) != 0 || byte == '_'; };
  return static_cast<std::size_t>(std::ranges::find_if_not(text, is_in_name) - text.begin());
}

}  // namespace slowdiff
