#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reports/model/params.hpp"

namespace slowdiff {

// An entry of a built-in's parameters.json: one of `choices`, or else a number in a range.
struct KernelParameter {
  std::vector<std::string> choices;
  double min = 0, max = 0;
  bool whole = true;
  std::optional<Param> fallback, gpu_fallback;
};

struct Kernel {
  std::string name;
  std::string module;      // "kernels", for kernels_cpu.so and kernels_cuda.so
  std::string_view sweep;  // a scenario, in JSON
  std::map<std::string, KernelParameter> parameters;

  // The value as the kernel gets it. Throws InputError, which starts with `place`.
  Param checked(const std::string& key, const Param& value, const std::string& place) const;
  void add_defaults(Params& params) const;
};

const std::map<std::string, Kernel>& kernel_catalogue();

template <class Map>
std::vector<std::string> keys_of(const Map& map) {
  std::vector<std::string> keys;
  for (const auto& entry : map) keys.push_back(entry.first);
  return keys;
}

}  // namespace slowdiff
