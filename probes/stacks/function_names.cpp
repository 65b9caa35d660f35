#include "probes/stacks/function_names.hpp"

#include <string_view>

#include "support/demangle.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t longest_template_arguments = 20;

// The length of the bracketed group that `text` starts with.
std::size_t group_size(std::string_view text) {
  const char open = text[0];
  const char close = open == '<' ? '>' : ')';
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    depth += static_cast<int>(text[i] == open) - static_cast<int>(text[i] == close);
    if (depth == 0) return i + 1;
  }
  return text.size();
}

std::string without_signature(std::string_view rest) {
  std::string name;
  while (!rest.empty()) {
    std::size_t size = 1;
    if (name.ends_with("operator") && rest.find_first_of(" <>()=-[") == 0) {
      size = rest.starts_with("()") ? 2 : rest.find('(');
      name += rest.substr(0, size);
    } else if (rest[0] == '(' || rest[0] == '<') {
      size = group_size(rest);
      const bool worth_keeping =
          rest[0] == '<' && size <= longest_template_arguments && !name.starts_with("std::");
      if (worth_keeping) name += rest.substr(0, size);
      if (rest[0] == '(' && rest.substr(size).starts_with(" const")) size += 6;
    } else if (rest.starts_with(" &")) {
      size = rest.starts_with(" &&") ? 3 : 2;
    } else if (rest[0] == ' ') {
      name.clear();  // that was the return type
    } else {
      name += rest[0];
    }
    rest.remove_prefix(std::min(size, rest.size()));
  }
  return name;
}

// glibc's "__memcpy_avx_unaligned_erms" is memcpy.
std::string without_cpu_variant(const std::string& name) {
  const std::size_t end = name.find('_', 2);
  if (!name.starts_with("__") || end == std::string::npos) return name;
  for (const std::string_view variant : {"_sse", "_ssse", "_avx", "_evex", "_erms", "_fma"}) {
    if (name.compare(end, variant.size(), variant) == 0) return name.substr(2, end - 2);
  }
  return name;
}

// Rust escapes punctuation, and ends a name with a hash that changes from build to build.
bool tidy_rust(std::string& name) {
  constexpr std::size_t hash_size = sizeof "::h0123456789abcdef" - 1;
  if (name.size() <= hash_size || name.compare(name.size() - hash_size, 3, "::h") != 0 ||
      name.find_first_not_of("0123456789abcdef", name.size() - 16) != std::string::npos) {
    return false;
  }
  name.resize(name.size() - hash_size);
  static constexpr std::pair<std::string_view, std::string_view> escapes[] = {
      {"_$LT$", "<"}, {"$LT$", "<"},  {"$GT$", ">"}, {"$u20$", " "}, {"$RF$", "&"},
      {"$u7b$", "{"}, {"$u7d$", "}"}, {"$C$", ","},  {"..", "::"}};
  for (const auto& [escape, plain] : escapes) name = replaced(name, escape, plain);
  return true;
}

}  // namespace

std::string function_name(const std::string& symbol) {
  std::string name = symbol.substr(0, symbol.find('@'));
  for (const char* suffix :
       {".constprop", ".isra", ".part.", ".cold", ".lto_priv", ".llvm.", ".localalias"}) {
    name = name.substr(0, name.find(suffix));
  }
  if (!name.starts_with("_Z")) return name.empty() ? symbol : without_cpu_variant(name);
  name = demangled(name);
  if (tidy_rust(name)) return name;
  name = name.substr(0, name.find(" [clone "));
  for (const char* noise : {"(anonymous namespace)::", "[abi:cxx11]", "__cxx11::"}) {
    name = replaced(name, noise, "");
  }
  const std::string plain = without_signature(name);
  return plain.empty() ? name : plain;
}

}  // namespace slowdiff
