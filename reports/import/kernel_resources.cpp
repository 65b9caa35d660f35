#include "reports/import/kernel_resources.hpp"

#include <algorithm>
#include <charconv>
#include <set>
#include <tuple>

#include "reports/import/importer.hpp"
#include "reports/model/trace_names.hpp"
#include "reports/trace/occupancy.hpp"
#include "support/demangle.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

std::optional<std::uint32_t> leading_number(std::string_view text) {
  std::uint32_t number = 0;
  const bool is_number =
      std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc();
  return is_number ? std::optional(number) : std::nullopt;
}

// "REG:32 STACK:192 SHARED:0 LOCAL:0 CONSTANT[0]:544"
void read_resources(std::string_view line, KernelCode& kernel) {
  const auto figure = [&](std::string_view label) {
    const std::size_t at = line.find(label);
    return at == npos ? std::nullopt : leading_number(line.substr(at + label.size()));
  };
  kernel.registers = figure("REG:").value_or(0);
  kernel.shared_bytes = figure("SHARED:").value_or(0);
  if (const auto stack = figure("STACK:"))
    kernel.local_bytes = *stack + figure("LOCAL:").value_or(0);
}

Case case_of(KernelCode kernel, const std::string& name, std::string scenario) {
  Case measured{.id = name + "/arch=" + kernel.architecture,
                .scenario = std::move(scenario),
                .params = {{"arch", {kernel.architecture}}},
                .counters = {{"registers", kernel.registers},
                             {"shared_bytes", kernel.shared_bytes},
                             {"code_bytes", static_cast<double>(kernel.code_bytes)}}};
  if (kernel.local_bytes) {
    measured.counters["local_bytes"] = *kernel.local_bytes;
  } else {
    measured.unavailable["local_bytes"] = "recursion or an indirect call leaves its stack unknown";
  }
  if (const auto occupancy = best_occupancy(kernel)) measured.counters["occupancy"] = *occupancy;
  measured.code = std::make_shared<const KernelCode>(std::move(kernel));
  return measured;
}

}  // namespace

ResourceUsage read_resource_usage(std::string_view text) {
  constexpr std::string_view function_start = "Function ", architecture_start = "arch = ";
  ResourceUsage usage;
  std::string kind = "elf", architecture, function;
  for (const std::string_view whole : split(text, '\n')) {
    const std::string_view line = trim(whole);
    if (line.starts_with("Fatbin ")) {
      kind = split(line, ' ')[1];
    } else if (line.starts_with(architecture_start)) {
      architecture = line.substr(architecture_start.size());
      if (kind == "elf") {
        usage.cubins.push_back({architecture});
      } else {
        usage.other_code.push_back((kind == "ptx" ? "PTX for " : "LTO IR for ") + architecture);
      }
    } else if (line.starts_with(function_start) && line.ends_with(':')) {
      function = line.substr(function_start.size(), line.size() - function_start.size() - 1);
    } else if (line.starts_with("REG:")) {
      if (usage.cubins.empty()) usage.cubins.emplace_back();
      read_resources(line, usage.cubins.back().functions[function]);
    }
  }
  return usage;
}

std::string kernel_name_of(const std::string& symbol) {
  // With -rdc, "__nv_static_25_" is followed by 25 characters that stand for the file, and "_".
  constexpr std::string_view static_start = "__nv_static_", internal = "_INTERNAL_";
  std::string name = symbol;
  if (name.starts_with(static_start)) {
    const std::size_t hash = name.find('_', static_start.size());
    const std::size_t length = leading_number(name.substr(static_start.size())).value_or(0);
    if (hash != npos && hash + length + 2 < name.size()) name.erase(0, hash + length + 2);
  }
  name = demangled(name);
  for (std::size_t at = name.find(internal); at != npos; at = name.find(internal, at)) {
    const std::size_t end = name.find("::", at);
    if (end == npos) break;
    name.erase(at, end + 2 - at);
  }
  return name;
}

Report report_of_kernels(std::vector<KernelCode> kernels) {
  struct Named {
    std::string bare, whole;
    KernelCode* kernel;
  };
  std::vector<Named> all;
  std::map<std::string, std::set<std::string>> overloads;
  for (KernelCode& kernel : kernels) {
    const std::string name = kernel_name_of(kernel.symbol);
    all.push_back({without_signature(name), name, &kernel});
    overloads[all.back().bare].insert(name);
  }
  std::ranges::stable_sort(all, {}, [](const Named& one) {
    const std::string_view architecture = one.kernel->architecture;
    return std::tuple<std::string_view, int, std::string_view>(
        one.bare, architecture_number(architecture), architecture);
  });
  Report report{.source = std::string(device_code_source)};
  report.cases.reserve(all.size());
  for (const auto& [bare, whole, kernel] : all) {
    // A kernel keeps its id when it gains a parameter.
    report.cases.push_back(
        case_of(std::move(*kernel), overloads[bare].size() == 1 ? bare : whole, bare));
  }
  complete_import(report, "");
  return report;
}

}  // namespace slowdiff
