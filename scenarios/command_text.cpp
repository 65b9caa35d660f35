#include "scenarios/command_text.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "scenarios/limits.hpp"
#include "support/error.hpp"
#include "support/shell_lexer.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

std::size_t length_of(const Params::value_type& placeholder) {
  return placeholder.first.size() + 2;
}

void append_value(std::string& text, const std::string& value, std::size_t& added_bytes) {
  added_bytes += value.size();
  if (added_bytes > most_substituted_bytes) {
    throw InputError("its parameters add over 1 MiB of text; put the data in a file");
  }
  text += value;
}

std::string single_quoted(std::string_view text) {
  return "'" + replaced(text, "'", "'\\''") + "'";
}

// Whether the first word is an assignment, or a command that no program stands behind.
bool starts_with_shell_word(std::string_view text) {
  static constexpr std::array<std::string_view, 30> words{
      "!",      ".",        ":",     "{",      "alias",  "case",    "cd",   "command",
      "eval",   "exec",     "exit",  "export", "for",    "getopts", "hash", "if",
      "read",   "readonly", "set",   "shift",  "source", "times",   "trap", "type",
      "ulimit", "umask",    "unset", "until",  "wait",   "while"};
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  const std::string_view first = text.substr(0, text.find_first_of(" \t"));
  const std::size_t equals = first.find('=');
  if (equals != npos && equals < first.find_first_of("/{'\"")) return true;
  return std::find(words.begin(), words.end(), first) != words.end();
}

bool needs_shell(const ShellToken& token, bool in_word) {
  if (token.kind != ShellToken::letter)
    return token.kind != ShellToken::escape && token.kind != ShellToken::quote;
  return token.context == ShellToken::bare && is_one_of(token.text[0], in_word ? "*?[" : "*?[~");
}

// Copies a script, with each placeholder as a variable that gives one word where it stands. Were
// the lexer to misjudge a place, a value would still be data.
class ScriptWriter {
 public:
  explicit ScriptWriter(const Params& params) : params_(params) {}

  std::string write(std::string_view text) {
    std::size_t copied = 0;
    for (const ShellToken& token : shell_tokens(text)) {
      if (token.offset < copied) continue;
      const bool is_letter = token.kind == ShellToken::letter;
      if (const auto* placeholder =
              is_letter ? placeholder_at(text, token.offset, params_) : nullptr) {
        write_reference(*placeholder, token.context);
        copied = token.offset + length_of(*placeholder);
        continue;
      }
      script_ += token.kind == ShellToken::quoted_body ? filled_body(token) : token.text;
      // A backslash that is plain text must not escape the $ that we add.
      if (token.text == "\\" && token.context != ShellToken::single_quotes &&
          placeholder_at(text, token.offset + 1, params_)) {
        script_ += '\\';
      }
    }
    return assignments_ + script_;
  }

 private:
  // The shell expands nothing here, so only the delimiter could turn a value into code.
  std::string filled_body(const ShellToken& body) const {
    std::string text = substitute(body.text, params_);
    if (body_length(body.body_of, text) == text.size()) return text;
    throw InputError("a value holds the line that ends the here-document; rename that line");
  }

  void write_reference(const Params::value_type& placeholder, ShellToken::Context context) {
    const auto& [name, param] = placeholder;
    const auto [entry, is_new] =
        variables_.try_emplace(name, "slowdiff_" + std::to_string(variables_.size() + 1));
    if (is_new) assignments_ += entry->second + "=" + single_quoted(param.text) + "; ";
    const std::string reference = "${" + entry->second + "}";
    // Some shells evaluate the text of a variable inside $(( )).
    if (context == ShellToken::arithmetic && param.text.find_first_not_of("-0123456789") != npos) {
      throw InputError("{" + name + "} stands in $(( )), so it must be a whole number");
    }
    if (context == ShellToken::single_quotes) {
      script_ += "'\"" + reference + "\"'";
    } else if (context == ShellToken::bare) {
      script_ += "\"" + reference + "\"";
    } else {
      script_ += reference;
    }
  }

  const Params& params_;
  std::map<std::string, std::string> variables_;
  std::string assignments_, script_;
};

}  // namespace

const Params::value_type* placeholder_at(std::string_view text, std::size_t position,
                                         const Params& params) {
  if (position >= text.size() || text[position] != '{') return nullptr;
  if (position > 0 && text[position - 1] == '$') return nullptr;
  const std::size_t end = text.find_first_of("{}", position + 1);
  if (end == npos || text[end] != '}') return nullptr;
  const auto found = params.find(std::string(text.substr(position + 1, end - position - 1)));
  return found == params.end() ? nullptr : &*found;
}

std::string substitute(std::string_view text, const Params& params) {
  std::string result;
  std::size_t added_bytes = 0;
  for (std::size_t at = 0; at < text.size();) {
    if (const auto* placeholder = placeholder_at(text, at, params)) {
      append_value(result, placeholder->second.text, added_bytes);
      at += length_of(*placeholder);
    } else {
      result += text[at++];
    }
  }
  return result;
}

std::optional<Argv> split_command(std::string_view text, const Params& params) {
  if (starts_with_shell_word(text)) return std::nullopt;
  Argv words;
  std::size_t added_bytes = 0, copied = 0;
  bool in_word = false;
  char quote = 0;
  for (const ShellToken& token : shell_tokens(text)) {
    if (token.offset < copied) continue;
    if (token.kind == ShellToken::blank || token.kind == ShellToken::end) {
      in_word = false;
      continue;
    }
    if (needs_shell(token, in_word)) return std::nullopt;
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (token.kind == ShellToken::quote) quote = quote == 0 ? token.text[0] : '\0';
    if (const auto* placeholder = placeholder_at(text, token.offset, params)) {
      append_value(words.back(), placeholder->second.text, added_bytes);
      copied = token.offset + length_of(*placeholder);
    } else {
      words.back() += token.value();
    }
  }
  if (quote != 0) {
    throw InputError(std::string("a ") + quote + " is never closed; close it, or write \\" + quote);
  }
  return words;
}

Argv shell_command(std::string_view text, const Params& params) {
  return {"/bin/sh", "-c", ScriptWriter(params).write(text)};
}

std::string command_line(const Argv& words) {
  std::string line;
  for (const std::string& word : words) {
    const bool plain = !word.empty() && word.find_first_of(" \t\n'\"\\|&;<>()$`") == npos;
    line += (line.empty() ? "" : " ") + (plain ? word : single_quoted(word));
  }
  return line;
}

}  // namespace slowdiff
