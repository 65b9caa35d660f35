#include "app/suites/shell_line.hpp"

#include <glob.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>
#include <memory>

#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::size_t longest_word = 1 << 17;  // no program can be given more

bool is_in_name(char letter) {
  return std::isalnum(letter & 0xff) != 0 || letter == '_';
}

std::size_t name_length(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::find_if_not(text, is_in_name) - text.begin());
}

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
      : script_(script), folder_(std::move(folder)), variable_(variable) {}

  std::vector<SimpleCommand> read() {
    while (at_ < script_.size()) read_command();
    return std::move(commands_);
  }

 private:
  struct Word {
    std::string text;
    bool is_literal = true, is_pattern = false, may_split = false, is_arguments = false;
  };

  std::string_view rest() const { return script_.substr(std::min(at_, script_.size())); }
  bool next_is(std::string_view letters) const {
    return at_ < script_.size() && letters.find(script_[at_]) != npos;
  }

  void skip_blanks() {
    while (next_is(" \t") || rest().starts_with("\\\n")) at_ += next_is("\\") ? 2 : 1;
    if (next_is("#")) at_ = std::min(script_.find('\n', at_), script_.size());
  }

  bool at_command_end() {
    skip_blanks();
    return at_ >= script_.size() || next_is("|&;()\n");
  }

  void read_command() {
    SimpleCommand command{.folder = folder_};
    std::string inputs;
    std::size_t start = at_;
    while (!at_command_end()) {
      const std::size_t word_start = at_;
      if (const std::size_t sign = rest().find_first_not_of("0123456789");
          sign != npos && (rest()[sign] == '<' || rest()[sign] == '>')) {
        const bool is_input = rest()[sign] == '<';
        skip_redirection(sign);
        if (is_input) inputs += " " + std::string(script_.substr(word_start, at_ - word_start));
        continue;
      }
      const std::size_t name = name_length(rest());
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
    for (at_ += sign; next_is("<>&|");) ++at_;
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
    const std::size_t index = commands_.size(), end = std::min(at_, script_.size());
    const bool pipes = rest().starts_with('|') && !rest().starts_with("||");
    // The commands that only read its output end where the last of them does.
    if (!is_piped_) pipeline_end_ = std::make_shared<std::size_t>();
    *pipeline_end_ = end;
    is_piped_ = pipes;
    at_ = end + (rest().starts_with("||") ? 2 : 1);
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
    char quote = 0;
    while (at_ < script_.size() && (quote != 0 || !next_is(" \t|&;()<>\n"))) {
      const char letter = script_[at_];
      if (quote != '\'' && next_is("$`")) {
        expand(word, quote != 0);
        continue;
      }
      ++at_;
      if (quote == 0 ? letter == '\'' || letter == '"' : letter == quote) {
        quote = quote == 0 ? letter : '\0';
      } else if (letter == '\\' && (quote == 0 || (quote == '"' && next_is("$`\"\\\n")))) {
        if (!next_is("\n")) word.text += rest().substr(0, 1);
        ++at_;
      } else {
        word.is_pattern |= quote == 0 && (letter == '*' || letter == '?' || letter == '[');
        word.text += letter;
      }
    }
    return word;
  }

  void expand(Word& word, bool is_quoted) {
    const std::string_view text = rest().substr(0, expansion_length());
    at_ += text.size();
    const bool has_braces = text.starts_with("${") && text.ends_with('}');
    const std::string name(has_braces ? text.substr(2, text.size() - 3) : text.substr(1));
    std::optional<std::string> value;
    if (text == "$") {
      value = "$";
    } else if (name == "@" || name == "*") {
      word.is_arguments = true;
    } else if (name_length(name) == name.size()) {
      value = assigned_.contains(name) ? assigned_[name] : variable_(name);
    }
    const bool is_known = value && word.text.size() + value->size() <= longest_word;
    word.is_literal &= is_known;
    word.may_split |= is_known && !is_quoted && text != "$";
    word.text += is_known ? *value : text;
  }

  std::size_t expansion_length() const {
    const std::string_view text = rest();
    if (text[0] == '`') return std::min(text.find('`', 1), text.size() - 1) + 1;
    if (text.starts_with("$@") || text.starts_with("$*")) return 2;
    if (!text.starts_with("$(") && !text.starts_with("${")) return 1 + name_length(text.substr(1));
    const char open = text[1], close = open == '(' ? ')' : '}';
    int depth = 0;
    for (std::size_t i = 1; i < text.size(); ++i) {
      depth += static_cast<int>(text[i] == open) - static_cast<int>(text[i] == close);
      if (depth == 0) return i + 1;
    }
    return text.size();
  }

  std::string_view script_;
  std::string folder_;
  const VariableLookup& variable_;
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
