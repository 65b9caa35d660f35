#include "scenarios/builtins.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "scenarios/plan.hpp"
#include "scenarios/sweep.hpp"
#include "support/error.hpp"
#include "support/json_text.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

// What each folder of kernels/ declares. The last two are the texts of its JSON files.
constexpr struct {
  const char *name, *module, *parameters, *sweep;
} folders[] = {
#include "catalogue.inc"
};

std::optional<Param> optional_param(const Value& entry, std::string_view key) {
  const Value* value = entry.find(key);
  return value != nullptr ? std::optional(read_param(value->text())) : std::nullopt;
}

KernelParameter read_parameter(const Value& entry) {
  KernelParameter parameter{.whole = entry.find("fractional") == nullptr,
                            .fallback = optional_param(entry, "default"),
                            .gpu_fallback = optional_param(entry, "gpu_default")};
  if (const Value* choices = entry.find("choices")) {
    for (const Value& choice : choices->items()) parameter.choices.push_back(choice.text());
  } else {
    parameter.min = optional_param(entry, "min").value().number.value();
    parameter.max = optional_param(entry, "max").value().number.value();
  }
  return parameter;
}

std::map<std::string, Kernel> read_catalogue() {
  std::map<std::string, Kernel> kernels;
  for (const auto& [name, module, declared, sweep] : folders) {
    Kernel& kernel = kernels[name] = {.name = name, .module = module, .sweep = sweep};
    const Value parameters = parse_json(declared, fmt::format("parameters.json of {}", name));
    for (const auto& [key, entry] : parameters.members()) {
      kernel.parameters[key] = read_parameter(entry);
    }
  }
  return kernels;
}

bool accepts(const KernelParameter& parameter, const Quantity& quantity) {
  if (parameter.whole && quantity.value != std::floor(quantity.value)) return false;
  return quantity.value >= parameter.min && quantity.value <= parameter.max;
}

}  // namespace

std::vector<std::string> builtin_names() {
  return keys_of(kernel_catalogue());
}

const std::map<std::string, Kernel>& kernel_catalogue() {
  static const std::map<std::string, Kernel> catalogue = read_catalogue();
  return catalogue;
}

Param Kernel::checked(const std::string& key, const Param& value, const std::string& place) const {
  const auto found = parameters.find(key);
  if (found == parameters.end()) {
    throw InputError(fmt::format("{}: {} has no parameter \"{}\"; {}", place, name, key,
                                 suggest(key, keys_of(parameters))));
  }
  const KernelParameter& parameter = found->second;
  const std::vector<std::string>& choices = parameter.choices;
  if (!choices.empty()) {
    if (std::find(choices.begin(), choices.end(), value.text) != choices.end()) return value;
    throw InputError(fmt::format("{}: {} has no {} \"{}\"; {}", place, name, key, value.text,
                                 suggest(value.text, choices)));
  }
  const std::optional<Quantity> quantity = parse_quantity(value.text);
  if (!quantity || !accepts(parameter, *quantity)) {
    throw InputError(fmt::format("{}: \"{}\" of {} must be a {}number from {} to {}, not \"{}\"",
                                 place, key, name, parameter.whole ? "whole " : "",
                                 plain_number(parameter.min), plain_number(parameter.max),
                                 value.text));
  }
  return {plain_number(quantity->value), quantity->value};
}

void Kernel::add_defaults(Params& params) const {
  const auto device = params.find("device");
  const bool on_gpu = device != params.end() && device->second.text == "gpu";
  for (const auto& [key, parameter] : parameters) {
    const auto& fallback =
        on_gpu && parameter.gpu_fallback ? parameter.gpu_fallback : parameter.fallback;
    if (fallback) params.emplace(key, *fallback);
  }
}

}  // namespace slowdiff
