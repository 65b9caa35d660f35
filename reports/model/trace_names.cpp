#include "reports/model/trace_names.hpp"

#include <algorithm>

namespace slowdiff {

std::string short_kernel_name(std::string_view name) {
  constexpr std::size_t fits = 60;
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  if (name.size() <= fits) return std::string(name);
  if (name.starts_with("void ")) name.remove_prefix(5);
  std::string brief(name);
  for (auto at = brief.find(anonymous); at != brief.npos; at = brief.find(anonymous, at)) {
    brief.erase(at, anonymous.size());
  }
  brief.resize(std::min(brief.size(), brief.find('(', 1)));
  const auto arguments = brief.find('<', 1);
  if (brief.size() > fits + 20 && arguments != brief.npos)
    brief.replace(arguments, brief.npos, "<…>");
  return brief;
}

}  // namespace slowdiff
