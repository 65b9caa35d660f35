#include "app/sources/python_statements.hpp"

#include "app/sources/program_output.hpp"
#include "probes/process/installation.hpp"
#include "probes/process/message.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t first_name = 9;  // of the words that slowdiff_statements.py prints

Statement statement_of(const Message& words) {
  const auto number = [&](std::size_t index) { return static_cast<int>(number_at(words, index)); };
  const auto tokens = words.begin() + first_name + number(8);
  return {.role = words[1] == "function" ? Statement::Role::function
                  : words[1] == "loop"   ? Statement::Role::loop
                  : words[1] == "scope"  ? Statement::Role::scope
                                         : Statement::Role::plain,
          .name = words[2],
          .parent = number(3),
          .is_in_else = number(7) != 0,
          .first_line = number(4),
          .last_line = number(5),
          .end_line = number(6),
          .tokens = {tokens, words.end()},
          .bound = {words.begin() + first_name, tokens}};
}

}  // namespace

std::vector<std::vector<Statement>> python_statements(const std::string& interpreter,
                                                      const std::vector<std::string>& paths) {
  std::vector<std::vector<Statement>> files;
  const std::optional<std::string> script = find_module("python/slowdiff_statements.py");
  if (script && !interpreter.empty() && !paths.empty()) {
    std::vector<std::string> argv{interpreter, "-I", "-S", *script};
    argv.insert(argv.end(), paths.begin(), paths.end());
    const std::string text = program_output(std::move(argv));
    for (const std::string_view line : split_nonempty(text, '\n')) {
      const Message words = decode_message(line);
      if (words[0] == "file") files.emplace_back();
      if (words.size() > first_name && !files.empty()) files.back().push_back(statement_of(words));
    }
  }
  files.resize(paths.size());
  return files;
}

}  // namespace slowdiff
