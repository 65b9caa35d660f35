#include "app/sources/brace_statements.hpp"

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <span>

#include "app/sources/tokens.hpp"

namespace slowdiff {
namespace {

using Role = Statement::Role;
using Tokens = std::span<const Token>;

constexpr int deepest_nesting = 200;

bool is_any(const Token& token, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, token.text) > 0;
}

bool starts_statement(const Token& token) {
  return is_any(token, {"return", "else", "case", "goto", "throw", "new", "delete", "await"});
}

// Declarations, as in "int count = 0", "char *text)" or "let sum;".
std::vector<std::string> declared_in(Tokens tokens) {
  std::vector<std::string> names;
  for (std::size_t i = 1; i < tokens.size() && tokens[i].text != "="; ++i) {
    const Token& before = tokens[i - 1];
    const bool follows_type = before.is_word || is_any(before, {"*", "&", ">"});
    const bool ends = i + 1 == tokens.size() || is_any(tokens[i + 1], {"=", ",", ")", "[", ":"});
    if (starts_statement(before)) break;
    if (tokens[i].is_word && follows_type && ends) names.emplace_back(tokens[i].text);
  }
  return names;
}

// The name before the parameters, with its qualifiers: "Reader::parse". "" if there is none.
std::string function_name_in(Tokens tokens) {
  const bool is_assigned = std::ranges::any_of(
      tokens, [](const Token& token) { return is_any(token, {"=>", "function"}); });
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    const Token& before = tokens[i - 1];
    if (before.text == "operator") return "operator" + std::string(tokens[i].text);
    const bool is_named = tokens[i].text == "(" || (is_assigned && is_any(tokens[i], {"=", ":"}));
    if (!is_named || !before.is_word ||
        is_any(before, {"__attribute__", "decltype", "alignas", "requires", "func", "function"})) {
      continue;
    }
    std::string name(before.text);
    for (; i >= 3 && tokens[i - 2].text == "::" && tokens[i - 3].is_word; i -= 2) {
      name.insert(0, std::string(tokens[i - 3].text) + ".");
    }
    return name;
  }
  return "";
}

// Go's rule: a line that ends in a name, a literal, a closing bracket, ++ or -- ends its statement.
std::vector<Token> with_semicolons(const std::vector<Token>& tokens) {
  std::vector<Token> all;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = all.emplace_back(tokens[i]);
    if (i + 1 < tokens.size() && tokens[i + 1].line == token.line) continue;
    const bool is_doubled = i > 0 && is_any(token, {"+", "-"}) && tokens[i - 1].text == token.text;
    const bool is_literal = std::isdigit(token.text[0] & 0xff) != 0 || token.text.size() > 1;
    if (token.is_word || is_literal || is_doubled || is_any(token, {")", "]", "}"}))
      all.push_back({.text = ";", .line = tokens[i].line});
  }
  return all;
}

class Parser {
 public:
  Parser(std::string_view text, LineEnds ends)
      : is_go_(ends == LineEnds::as_in_go),
        tokens_(is_go_ ? with_semicolons(tokens_of(text)) : tokens_of(text)) {}

  std::vector<Statement> parse() {
    while (at_ < tokens_.size()) {
      read_block(-1);
    }
    return std::move(statements_);
  }

 private:
  bool next_is(std::initializer_list<std::string_view> words) const {
    return at_ < tokens_.size() && is_any(tokens_[at_], words);
  }

  bool second_is(std::string_view word) const {
    return at_ + 1 < tokens_.size() && tokens_[at_ + 1].text == word;
  }

  int add(std::size_t first, int parent, Role role) {
    const Tokens own = Tokens(tokens_).subspan(first, at_ - first);
    Statement statement{.role = role,
                        .parent = parent,
                        .first_line = own.front().line,
                        .last_line = own.back().line,
                        .end_line = own.back().line,
                        .bound = declared_in(own)};
    for (const Token& token : own) statement.tokens.emplace_back(token.text);
    statements_.push_back(std::move(statement));
    return static_cast<int>(statements_.size()) - 1;
  }

  // Up to and with its closing brace.
  void read_block(int parent) {
    while (at_ < tokens_.size() && !next_is({"}"})) read_statement(parent);
    if (at_ < tokens_.size()) ++at_;
  }

  void read_body(int index) {
    if (at_ < tokens_.size() && !next_is({"}"})) read_statement(index);
    statements_[index].end_line = tokens_[at_ - 1].line;
  }

  void read_statement(int parent) {
    if (++depth_ > deepest_nesting || next_is({";", "else", ","})) {
      ++at_;
    } else if (tokens_[at_].in_directive) {
      read_directive(parent);
    } else if (next_is({"{"})) {
      ++at_;
      read_block(parent);
    } else if (next_is({"if", "for", "while", "switch", "do"})) {
      read_control(parent);
    } else if (is_go_ && next_is({"const", "var"}) && second_is("(")) {
      at_ += 2;
      while (at_ < tokens_.size() && !next_is({")", "}"})) read_statement(parent);
      if (next_is({")"})) ++at_;
    } else {
      read_other(parent);
    }
    --depth_;
  }

  void read_directive(int parent) {
    const std::size_t first = at_++;
    while (at_ < tokens_.size() && tokens_[at_].in_directive &&
           (tokens_[at_].text != "#" || tokens_[at_].line == tokens_[at_ - 1].line)) {
      ++at_;
    }
    Statement& statement = statements_[add(first, parent, Role::plain)];
    if (statement.tokens.size() > 2 && statement.tokens[1] == "define") {
      statement.bound = {statement.tokens[2]};
    }
  }

  // Its body is its own, with braces or without.
  void read_control(int parent) {
    const Role role = next_is({"if", "switch"}) ? Role::plain : Role::loop;
    const std::size_t first = at_++;
    const bool has_parentheses = next_is({"("});
    for (int open = 0; at_ < tokens_.size() && (open > 0 || !next_is({"{", "}"}));) {
      open += static_cast<int>(next_is({"("})) - static_cast<int>(next_is({")"}));
      ++at_;
      if (!is_go_ && open == 0 && (has_parentheses || tokens_[at_ - 1].text == ")")) break;
    }
    const int index = add(first, parent, role);
    read_body(index);
    // An `else if` is read as one more `if`, so that a long chain is not deep.
    if (!next_is({"else"}) || second_is("if")) return;
    ++at_;
    const std::size_t first_in_else = statements_.size();
    read_body(index);
    for (Statement& statement : std::span(statements_).subspan(first_in_else))
      statement.is_in_else |= statement.parent == index;
  }

  bool is_in_function(int index) const {
    while (index >= 0 && statements_[index].role != Role::function) {
      index = statements_[index].parent;
    }
    return index >= 0;
  }

  void name_definition(Statement& statement, Tokens header) const {
    const bool says_function = header.front().text == "function";
    if (is_in_function(statement.parent) && !says_function) return;
    statement.name = function_name_in(header);
    if (!statement.name.empty()) {
      statement.role = Role::function;
      statement.bound.push_back(statement.name.substr(statement.name.rfind('.') + 1));
      return;
    }
    // A namespace stays nameless, since its name may hold a version.
    const auto keyword = std::find_if(header.rbegin(), header.rend(), [](const Token& token) {
      return is_any(token, {"class", "struct", "impl"});
    });
    if (keyword == header.rend() || keyword == header.rbegin()) return;
    statement.role = Role::scope;
    statement.name = keyword.base()->text;
  }

  // To a semicolon, or to the end of the braces that it opens.
  void read_other(int parent) {
    const std::size_t first = at_++;
    int open = static_cast<int>(tokens_[first].text == "(");
    const bool is_enumerator = parent >= 0 && statements_[parent].role != Role::function &&
                               std::ranges::count(statements_[parent].tokens, "enum") > 0;
    const auto ends = [&] {
      return next_is({";"}) || (is_enumerator && next_is({","})) ||
             (is_go_ && open == 0 && next_is({")"}));
    };
    while (at_ < tokens_.size() && !next_is({"{", "}"}) && !tokens_[at_].in_directive &&
           (open > 0 || !ends())) {
      open += static_cast<int>(next_is({"("})) - static_cast<int>(next_is({")"}));
      ++at_;
    }
    const int index = add(first, parent, Role::plain);
    // Go puts the type after the name.
    if (Statement& added = statements_[index]; is_go_ && !is_in_function(parent)) {
      const bool has_keyword = is_any(tokens_[first], {"const", "var"}) && at_ > first + 1;
      if (has_keyword || !is_any(tokens_[first], {"func", "type", "import", "package"}))
        added.bound = {added.tokens[has_keyword ? 1 : 0]};
    }
    if (!next_is({"{"})) return;
    name_definition(statements_[index], Tokens(tokens_).subspan(first, at_ - first));
    read_body(index);
    // The braces were those of a constructor's initialiser.
    while (statements_[index].role == Role::function && next_is({",", "{"})) {
      const bool is_body = next_is({"{"});
      while (at_ < tokens_.size() && !next_is({"{", "}"})) ++at_;
      read_body(index);
      if (is_body) break;
    }
  }

  bool is_go_;
  std::vector<Token> tokens_;
  std::size_t at_ = 0;
  int depth_ = 0;
  std::vector<Statement> statements_;
};

}  // namespace

std::vector<Statement> brace_statements(std::string_view text, LineEnds ends) {
  return Parser(text, ends).parse();
}

}  // namespace slowdiff
