#include "app/suites/program_words.hpp"

#include <algorithm>

namespace slowdiff {

ProgramWords::ProgramWords(const SuiteCommand& command) {
  const Argv &words = command.words, &inner = command.inner;
  const auto first_argument =
      std::mismatch(words.rbegin(), words.rend() - 1, inner.rbegin(), inner.rend() - 1)
          .first.base();
  program.assign(words.begin(), first_argument);
  arguments.assign(first_argument, words.end());
}

Argv without_switches(Argv words, OptionNames names) {
  std::erase_if(words, [&](const std::string& word) {
    return std::ranges::count(names, word.substr(0, word.find('='))) > 0;
  });
  return words;
}

}  // namespace slowdiff
