#include "probes/stacks/perf_map.hpp"

#include <algorithm>
#include <charconv>

#include "probes/stacks/source_paths.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

// Takes a last ":12" off `text`.
int take_number(std::string_view& text) {
  const std::size_t colon = text.rfind(':');
  int number = 0;
  if (colon == text.npos) return 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data() + colon + 1, end, number).ptr != end) return 0;
  text = text.substr(0, colon);
  return number;
}

// V8 writes "JS:*parse /app/reader.js:12:5", where the mark before the name is the compiler's tier,
// and the line is where the function starts.
PlacedFrame frame_named(std::string_view name) {
  const std::string_view kind = name.substr(0, name.find(':') + 1);
  const bool is_script = kind == "JS:" || kind == "LazyCompile:" || kind == "Function:" ||
                         kind == "InterpretedFunction:" || kind == "Script:" || kind == "Eval:";
  if (!is_script) return {{std::string(name)}};
  name.remove_prefix(kind.size());
  name.remove_prefix(std::min(name.find_first_not_of("*~^+'"), name.size()));
  int line = take_number(name);
  if (const int before_column = take_number(name)) line = before_column;
  const std::size_t space = std::min({name.find(" /"), name.find(" file://"), name.rfind(' ')});
  if (space == name.npos) return {{std::string(name)}};
  const std::string function(space == 0 ? "<anonymous>" : name.substr(0, space));
  const std::string path = replaced(name.substr(space + 1), "file://", "");
  if (!path.starts_with('/')) return {{function, path, line}};
  const std::size_t package = path.rfind("/node_modules/");
  const std::string file =
      package == path.npos ? path_from_root(path) : path.substr(path.find('/', package + 1) + 1);
  return {{function, file, line}, path, true};
}

}  // namespace

PerfMap::PerfMap(std::string_view text) {
  for (std::string_view line : split_nonempty(text, '\n')) {
    const auto take_hexadecimal = [&] {
      if (line.starts_with("0x")) line.remove_prefix(2);
      std::uint64_t number = 0;
      std::from_chars(line.data(), line.data() + line.size(), number, 16);
      line.remove_prefix(std::min(line.find(' '), line.size()));
      line = trim(line);
      return number;
    };
    const std::uint64_t start = take_hexadecimal(), size = take_hexadecimal();
    if (size > 0 && !line.empty()) entries_[start] = {size, {.functions = {frame_named(line)}}};
  }
}

const CodePlace* PerfMap::at(std::uint64_t address) const {
  auto entry = entries_.upper_bound(address);
  if (entry == entries_.begin()) return nullptr;
  --entry;
  return address - entry->first < entry->second.size ? &entry->second.place : nullptr;
}

}  // namespace slowdiff
