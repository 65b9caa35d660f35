#include "app/suites/shell_line.hpp"

#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>

#include "support/shell_lexer.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t longest_word = 1 << 17;  // no program can be given more

bool is_keyword(std::string_view word) {
  constexpr std::string_view keywords[] = {"{", "!", "if", "then", "else", "do", "exec"};
  return std::ranges::count(keywords, word) > 0;
}

std::vector<std::string> matches_of(const std::string& pattern, const std::string& folder) {
  const std::string prefix = pattern.starts_with('/') ? "" : folder + "/";
  glob_t found{};
  std::vector<std::string> paths;
  if (glob((prefix + pattern).c_str(), 0, nullptr, &found) == 0) {
    for (std::size_t i = 0; i < found.gl_pathc; ++i) {
      const std::string_view path = found.gl_pathv[i];
      paths.emplace_back(path.substr(path.starts_with(prefix) ? prefix.size() : 0));
    }
  }
  globfree(&found);
  return paths.empty() ? std::vector{pattern} : paths;
}

class ShellReader {
 public:
  ShellReader(std::string_view script, std::string folder, const VariableLookup& variable)
      : script_(script),
        folder_(std::move(folder)),
        variable_(variable),
        tokens_(shell_tokens(script)) {
    std::erase_if(tokens_, [](const ShellToken& token) { return !token.body_of.empty(); });
  }

  std::vector<SimpleCommand> read() {
    while (!next_is(ShellToken::end)) read_command();
    return std::move(commands_);
  }

 private:
  struct Word {
    std::string text;
    bool is_literal = true, is_pattern = false, may_split = false, is_arguments = false;
  };

  std::size_t offset() const { return tokens_[at_].offset; }
  std::string_view rest() const { return script_.substr(offset()); }
  bool next_is(auto... kinds) const {
    return !tokens_[at_].is_nested && ((tokens_[at_].kind == kinds) || ...);
  }

  void skip_blanks() {
    while (next_is(ShellToken::blank, ShellToken::continuation, ShellToken::comment)) ++at_;
  }

  bool at_command_end() {
    skip_blanks();
    return next_is(ShellToken::control, ShellToken::end);
  }

  void read_command() {
    SimpleCommand command{.folder = folder_};
    std::string inputs;
    std::size_t start = offset();
    while (!at_command_end()) {
      const std::size_t word_start = offset();
      if (const std::size_t sign = rest().find_first_not_of("0123456789");
          sign != npos && (rest()[sign] == '<' || rest()[sign] == '>')) {
        const bool is_input = rest()[sign] == '<';
        skip_redirection(sign);
        if (is_input)
          inputs += " " + std::string(script_.substr(word_start, offset() - word_start));
        continue;
      }
      const std::size_t name = shell_name_length(rest());
      const bool assigns = name > 0 && rest().substr(name).starts_with('=');
      const Word word = read_word();
      if (!command.words.empty() || !(assigns || is_keyword(word.text) || word.text == "export")) {
        if (command.words.empty()) start = word_start;
        add(word, command);
      } else if (assigns) {
        assigned_[word.text.substr(0, name)] =
            word.is_literal ? std::optional(word.text.substr(name + 1)) : std::nullopt;
      }
    }
    finish(std::move(command), start, std::move(inputs));
  }

  void skip_redirection(std::size_t sign) {
    at_ += sign;
    if (tokens_[at_++].kind == ShellToken::here_document) return;
    while (next_is(ShellToken::redirection, ShellToken::control) && is_one_of(rest()[0], "<>&|"))
      ++at_;
    skip_blanks();
    read_word();
  }

  void add(const Word& word, SimpleCommand& command) const {
    command.is_literal &= word.is_literal;
    command.passes_arguments |= word.is_arguments;
    if (word.is_arguments) return;
    std::vector<std::string> parts{word.text};
    if (word.may_split) {
      const auto fields = split_nonempty(word.text, ' ');
      parts.assign(fields.begin(), fields.end());
    } else if (word.is_pattern) {
      parts = matches_of(word.text, folder_);
    }
    command.words.insert(command.words.end(), parts.begin(), parts.end());
  }

  void finish(SimpleCommand command, std::size_t start, std::string inputs) {
    const std::size_t index = commands_.size(), end = offset();
    const bool pipes = rest().starts_with('|') && !rest().starts_with("||");
    // The commands that only read its output end where the last of them does.
    if (!is_piped_) pipeline_end_ = std::make_shared<std::size_t>();
    *pipeline_end_ = end;
    is_piped_ = pipes;
    at_ += rest().starts_with("||") ? 2 : rest().empty() ? 0 : 1;
    if (command.words.empty()) return;
    if (command.words[0] == "cd" && command.words.size() == 2) {
      folder_ = std::filesystem::path(folder_) / command.words[1];
    }
    commands_.push_back(std::move(command));
    commands_[index].script_around = [script = script_, start, inputs, resume = pipeline_end_] {
      const std::string before(script.substr(0, start)), after(script.substr(*resume));
      // With no shell left waiting, a signal is seen as one, and the process's usage is its own.
      const bool is_last = trim(after).empty() && !contains(before, "exec") &&
                           !contains(before, "trap") && !contains(before, "!");
      return before + (is_last ? "exec " : "") + "\"$@\"" + inputs + " " + after;
    };
  }

  Word read_word() {
    Word word;
    if (rest().starts_with("~/")) {
      word.text = variable_("HOME").value_or("~");
      ++at_;
    }
    for (; !next_is(ShellToken::blank, ShellToken::control, ShellToken::redirection,
                    ShellToken::here_document, ShellToken::end);
         ++at_) {
      const ShellToken& token = tokens_[at_];
      const bool is_quoted = token.context != ShellToken::bare;
      word.is_literal &= !token.is_nested;
      word.is_pattern |=
          next_is(ShellToken::letter) && !is_quoted && is_one_of(token.text[0], "*?[");
      if (next_is(ShellToken::variable)) {
        expand(token.text, word, is_quoted);
      } else {
        word.text += token.is_nested ? token.text : token.value();
      }
    }
    return word;
  }

  void expand(std::string_view text, Word& word, bool is_quoted) {
    const std::string name(text.ends_with('}') ? text.substr(2, text.size() - 3) : text.substr(1));
    std::optional<std::string> value;
    if (text == "$") {
      value = "$";
    } else if (name == "@" || name == "*") {
      word.is_arguments = true;
    } else {
      value = assigned_.contains(name) ? assigned_[name] : variable_(name);
    }
    const bool is_known = value && word.text.size() + value->size() <= longest_word;
    word.is_literal &= is_known;
    word.may_split |= is_known && !is_quoted && text != "$";
    word.text += is_known ? *value : text;
  }

  std::string_view script_;
  std::string folder_;
  const VariableLookup& variable_;
  std::vector<ShellToken> tokens_;
  std::size_t at_ = 0;
  bool is_piped_ = false;
  std::shared_ptr<std::size_t> pipeline_end_;
  std::map<std::string, std::optional<std::string>> assigned_;
  std::vector<SimpleCommand> commands_;
};

}  // namespace

std::vector<SimpleCommand> simple_commands(std::string_view script, const std::string& folder,
                                           const VariableLookup& variable) {
  return ShellReader(script, folder, variable).read();
}

}  // namespace slowdiff
