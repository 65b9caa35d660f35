#include "scenarios/command_text.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "scenarios/limits.hpp"
#include "support/error.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr auto npos = std::string_view::npos;

bool is_one_of(char letter, std::string_view letters) {
  return letters.find(letter) != npos;
}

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

// Copies a script, following just enough of the shell's grammar to know how a variable must be
// written at each place to give one word. Were it to misjudge a place, a value would still be data.
class ScriptWriter {
 public:
  enum class Context { bare, backticks, single_quotes, double_quotes, arithmetic, here_document };

  explicit ScriptWriter(const Params& params) : params_(params) {}

  std::string write(std::string_view text) {
    copy(text, Context::bare);
    return assignments_ + script_;
  }

 private:
  struct HereDocument {
    std::string delimiter;
    bool quoted = false;
    bool strips_tabs = false;
  };

  void copy(std::string_view text, Context outermost) {
    std::vector<Context> open{outermost};
    for (std::size_t at = 0; at < text.size();) {
      if (const auto* placeholder = placeholder_at(text, at, params_)) {
        write_reference(*placeholder, open.back());
        at += length_of(*placeholder);
        continue;
      }
      const std::size_t length = step(text, at, open);
      script_ += text.substr(at, length);
      at += length;
      if (text[at - 1] == '\n' && length == 1 && open.back() == Context::bare &&
          outermost == Context::bare) {
        for (const HereDocument& document : pending_) at += copy_body(text.substr(at), document);
        pending_.clear();
      }
    }
  }

  // Opens or closes a context for the token at `at`, and returns the token's length.
  std::size_t step(std::string_view text, std::size_t at, std::vector<Context>& open) {
    const std::string_view rest = text.substr(at);
    const Context context = open.back();
    const auto enter = [&](Context inner, std::size_t length) {
      open.insert(open.end(), inner == Context::arithmetic && length == 3 ? 2 : 1, inner);
      return length;
    };
    const auto leave = [&] {
      if (open.size() > 1) open.pop_back();
      return std::size_t{1};
    };
    if (context == Context::single_quotes) return rest[0] == '\'' ? leave() : 1;
    if (rest[0] == '\\') return escape_length(text, at, context);
    if (rest.starts_with("$((")) return enter(Context::arithmetic, 3);
    if (rest.starts_with("$(")) return enter(Context::bare, 2);
    if (rest[0] == '`') {
      return context == Context::backticks ? leave() : enter(Context::backticks, 1);
    }
    if (context == Context::here_document) return 1;
    if (context == Context::double_quotes) return rest[0] == '"' ? leave() : 1;
    if (rest[0] == '(') return enter(context == Context::backticks ? Context::bare : context, 1);
    if (rest[0] == ')') return leave();
    if (context == Context::arithmetic) return 1;
    if (rest[0] == '\'') return enter(Context::single_quotes, 1);
    if (rest[0] == '"') return enter(Context::double_quotes, 1);
    if (rest.starts_with("<<")) return note_here_document(rest);
    const bool comment = rest[0] == '#' && (at == 0 || is_one_of(text[at - 1], " \t\n;&|("));
    return comment ? std::min(rest.find('\n'), rest.size()) : 1;
  }

  std::size_t escape_length(std::string_view text, std::size_t at, Context context) {
    const bool quoted = context == Context::double_quotes || context == Context::here_document;
    if (quoted && placeholder_at(text, at + 1, params_) != nullptr) {
      script_ += '\\';  // it is plain text here, and must not escape the $ that we add
      return 1;
    }
    return std::min<std::size_t>(2, text.size() - at);
  }

  std::size_t note_here_document(std::string_view rest) {
    HereDocument document{.strips_tabs = rest.starts_with("<<-")};
    const std::size_t start = rest.find_first_not_of(" \t", document.strips_tabs ? 3 : 2);
    if (start == npos) return rest.size();
    const std::size_t end = std::min(rest.find_first_of(" \t\n;&|<>()", start), rest.size());
    document.delimiter = rest.substr(start, end - start);
    document.quoted =
        std::erase_if(document.delimiter, [](char c) { return is_one_of(c, "'\"\\"); }) > 0;
    if (end > start) pending_.push_back(document);
    return end;
  }

  // Where the line that ends a here-document starts and ends.
  static std::pair<std::size_t, std::size_t> find_end(std::string_view text,
                                                      const HereDocument& document) {
    for (std::size_t start = 0; start < text.size();) {
      const std::size_t end = std::min(text.find('\n', start), text.size());
      std::string_view line = text.substr(start, end - start);
      while (document.strips_tabs && line.starts_with('\t')) line.remove_prefix(1);
      if (line == document.delimiter) return {start, std::min(end + 1, text.size())};
      start = end + 1;
    }
    return {text.size(), text.size()};
  }

  std::size_t copy_body(std::string_view rest, HereDocument document) {
    const auto [body_end, end] = find_end(rest, document);
    const std::string_view body = rest.substr(0, body_end);
    if (document.quoted) {
      // The shell expands nothing here, so only the delimiter could turn a value into code.
      const std::string text = substitute(body, params_);
      if (find_end(text, document).first != text.size()) {
        throw InputError("a value holds the line that ends the here-document; rename that line");
      }
      script_ += text;
    } else {
      copy(body, Context::here_document);
    }
    script_ += rest.substr(body_end, end - body_end);
    return end;
  }

  void write_reference(const Params::value_type& placeholder, Context context) {
    const auto& [name, param] = placeholder;
    const auto [entry, is_new] =
        variables_.try_emplace(name, "slowdiff_" + std::to_string(variables_.size() + 1));
    if (is_new) assignments_ += entry->second + "=" + single_quoted(param.text) + "; ";
    const std::string reference = "${" + entry->second + "}";
    // Some shells evaluate the text of a variable inside $(( )).
    if (context == Context::arithmetic && param.text.find_first_not_of("-0123456789") != npos) {
      throw InputError("{" + name + "} stands in $(( )), so it must be a whole number");
    }
    if (context == Context::single_quotes) {
      script_ += "'\"" + reference + "\"'";
    } else if (context == Context::bare || context == Context::backticks) {
      script_ += "\"" + reference + "\"";
    } else {
      script_ += reference;
    }
  }

  const Params& params_;
  std::map<std::string, std::string> variables_;
  std::vector<HereDocument> pending_;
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
  std::size_t added_bytes = 0;
  bool in_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (quote == 0 && is_one_of(letter, " \t")) {
      in_word = false;
      continue;
    }
    if (quote == 0 && is_one_of(letter, in_word ? "|&;<>()*?[\n" : "|&;<>()*?[\n#~")) return {};
    if (quote != '\'' && is_one_of(letter, "$`")) return std::nullopt;
    if (!in_word) words.emplace_back();
    in_word = true;

    const char next = at + 1 < text.size() ? text[at + 1] : '\0';
    if (const auto* placeholder = placeholder_at(text, at, params)) {
      append_value(words.back(), placeholder->second.text, added_bytes);
      at += length_of(*placeholder) - 1;
    } else if (quote == 0 ? is_one_of(letter, "'\"") : letter == quote) {
      quote = quote == 0 ? letter : '\0';
    } else if (letter == '\\' && quote != '\'' && next == '\n') {
      return std::nullopt;
    } else if (letter == '\\' && next != '\0' &&
               (quote == 0 || (quote == '"' && is_one_of(next, "$`\"\\")))) {
      words.back() += text[++at];
    } else {
      words.back() += letter;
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
