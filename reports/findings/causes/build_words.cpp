#include "reports/findings/causes/build_words.hpp"

#include "support/strings.hpp"

namespace slowdiff {

BuildWords::BuildWords(const std::string& producer) : flags{"-O0"} {
  constexpr std::string_view hooks_carrier = "-fada-spec-parent=";  // see compiler_hooks/cc1
  std::vector<std::string> name;
  std::string_view last;
  bool in_flags = false;
  for (std::string_view word : split_nonempty(producer, ' ')) {
    in_flags |= word.starts_with('-') || word.starts_with('/');
    if (word.starts_with(hooks_carrier)) word.remove_prefix(hooks_carrier.size());
    if (!in_flags) {
      name.emplace_back(word);
    } else if (last == "-D" || last == "-U") {
      defines.push_back(std::string(last).append(word));
    } else if (word.size() > 2 && (word.starts_with("-D") || word.starts_with("-U"))) {
      defines.emplace_back(word);
    } else if (word.starts_with("-O")) {
      flags[0] = word;
    } else if (word.starts_with("-f") || word.starts_with("-m") || word.starts_with("-std=")) {
      if (!contains(word, "/") && !word.starts_with("-frandom-seed")) flags.emplace_back(word);
    }
    last = word;
  }
  // The language, as in "GNU C17 12.2.0", follows from -std.
  if (name.size() > 2 && name[0] == "GNU") name = {"GCC", name[2]};
  compiler = join(name, " ");
}

}  // namespace slowdiff
