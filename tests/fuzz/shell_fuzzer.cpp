// Any text can be read as a shell's line, and each command in it can be cut out.

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "app/suites/shell_line.hpp"
#include "support/shell_lexer.hpp"
#include "support/strings.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace slowdiff;
  std::string script(reinterpret_cast<const char*>(data), size);
  std::ranges::replace(script, '/', '_');  // or its patterns would search the whole disk
  std::string covered;
  for (const ShellToken& token : shell_tokens(script)) covered += token.text;
  if (covered != script) std::abort();
  const auto variable = [](const std::string& name) {
    return name.size() == 1 ? std::optional<std::string>("a b") : std::nullopt;
  };
  for (const SimpleCommand& command : simple_commands(script, "/nonexistent", variable)) {
    if (command.words.empty() || !contains(command.script_around(), "\"$@\"")) std::abort();
  }
  return 0;
}
