#include "support/json_among_logs.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t longest_log_line = 16 * 1024;
bool is_structured_log(std::string_view line) {
  const auto has = [&](std::string_view key) { return line.find(key) != npos; };
  const bool nests_lists = has("[{") || has("[ {");
  return line.ends_with('}') && !nests_lists &&
         (has("\"level\"") || has("\"msg\"") || has("\"message\"") || has("\"severity\""));
}

}  // namespace

bool opens_json(std::string_view line) {
  line = trim(line);
  if (!line.starts_with('{') && !line.starts_with('[')) return false;
  if (line.size() > longest_log_line) return true;
  const std::string_view rest = trim(line.substr(1));
  if (line.starts_with('[')) return rest.starts_with('{') || rest.find(']') == npos;
  return rest.starts_with('"') ? !is_structured_log(line) : rest.find('}') == npos;
}

std::optional<std::size_t> find_json_start(std::string_view text, bool whole) {
  for (std::size_t at = 0; (at = text.find_first_not_of(" \t\r\n", at)) != npos;) {
    const std::string_view rest = text.substr(at);
    const std::size_t comment_end = rest.starts_with("/*") ? rest.find("*/", 2) : npos;
    if (comment_end != npos) {
      at += comment_end + 2;
      continue;
    }
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    if (!whole && line.size() == rest.size() && line.size() <= longest_log_line) break;
    if (opens_json(line)) return at;
    // A member outside any object means that the real start was damaged: let the parser say how.
    if (line.starts_with('"') && line.find("\":") != npos) return 0;
    at += line.size();
  }
  return std::nullopt;
}

}  // namespace slowdiff
