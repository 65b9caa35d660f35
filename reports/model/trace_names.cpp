#include "reports/model/trace_names.hpp"

#include <algorithm>

#include "support/strings.hpp"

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

std::string without_signature(std::string_view name) {
  if (name.starts_with("void ")) name.remove_prefix(5);
  std::string bare = replaced(name, "(anonymous namespace)::", "");
  int depth = 0;
  for (std::size_t at = bare.ends_with(')') ? bare.size() : 0; at-- > 1;) {
    depth += static_cast<int>(bare[at] == ')') - static_cast<int>(bare[at] == '(');
    if (depth == 0) return bare.substr(0, at);
  }
  return bare;
}

std::string brief_kernel_name(std::string_view name) {
  constexpr std::size_t fits = 40;
  const std::string bare = without_signature(name);
  const std::size_t arguments = bare.find('<', 1);
  return bare.size() > fits && arguments != npos ? bare.substr(0, arguments) + "<…>" : bare;
}

std::string matching_name(std::string_view name) {
  constexpr std::string_view compiled_graph = "## Call CompiledFxGraph", digits = "0123456789";
  if (name.starts_with(compiled_graph)) return std::string(compiled_graph);
  if (name.starts_with("nvfuser_")) return std::string(name.substr(0, name.find("_f", 8)));
  // Triton once appended the numbers of the arguments: "triton_poi_fused_add_3_0d1d2de".
  if (const auto at = name.rfind("_0d1"); name.starts_with("triton_") && at != name.npos) {
    name = name.substr(0, at);
  }
  const std::size_t last = name.find_last_not_of(digits);
  if (last == name.npos || last == 0 || last + 1 == name.size()) return std::string(name);
  // XLA numbers its instructions, "dot.12", and the kernels that it makes of them, "fusion_12".
  const bool is_generated = name.starts_with("triton_") || name.starts_with("wrapped_") ||
                            contains(name, "fusion") || name.starts_with("cpp_fused_");
  const bool is_serial =
      name[last] == '_' ? is_generated : name[last] == '.' && name.find_first_of(" .") == last;
  return std::string(is_serial ? name.substr(0, last) : name);
}

std::string failed_call_name(std::string_view call) {
  const bool starts_work = contains(call, "Launch") || contains(call, "StreamBeginCapture");
  return std::string(call).append(starts_work ? failed_call_suffix : "");
}

bool is_collective_kernel(std::string_view name) {
  if (name.starts_with("void ")) name.remove_prefix(5);
  return name.starts_with("nccl") || name.starts_with("rccl") || name.starts_with("msccl") ||
         name.starts_with("vllm::cross_device_reduce");
}

bool is_allocation(std::string_view call) {
  if (!call.starts_with("cu") && !call.starts_with("hip")) return false;
  constexpr std::string_view verbs[] = {"Malloc",       "Free",         "HostAlloc",     "MemAlloc",
                                        "MemCreate",    "MemRelease",   "MemMap",        "MemUnmap",
                                        "MemSetAccess", "HostRegister", "HostUnregister"};
  return std::ranges::any_of(verbs, [&](std::string_view verb) { return contains(call, verb); });
}

}  // namespace slowdiff
