#include "reports/import/gpu_numbering.hpp"

#include "reports/model/tools.hpp"

#include <fmt/core.h>

namespace slowdiff {
namespace {

constexpr int most_gpus = 256;

using Models = std::map<int, std::string>;
using Numbering = std::map<std::string, std::string>;

Models gpu_models(const Environment& environment) {
  Models models;
  for (int index = 0; index < most_gpus; ++index) {
    const auto found = environment.find(fmt::format("gpu.{}.name", index));
    if (found != environment.end()) models[index] = found->second;
  }
  return models;
}

Numbering pair_gpus(const Models& ours, Models theirs) {
  Numbering numbering;
  const auto pair_where = [&](auto fits) {
    for (const auto& gpu : ours) {
      if (numbering.contains(std::to_string(gpu.first))) continue;
      for (const auto& other : theirs) {
        if (!fits(gpu, other)) continue;
        numbering[std::to_string(gpu.first)] = std::to_string(other.first);
        theirs.erase(int{other.first});
        break;
      }
    }
  };
  const Models taken = theirs;
  pair_where([](const auto& gpu, const auto& other) { return gpu == other; });
  pair_where([](const auto& gpu, const auto& other) { return gpu.second == other.second; });
  pair_where([](const auto&, const auto&) { return true; });
  // GPUs with no counterpart take indexes that the reference does not use.
  for (int index = 0; index < 2 * most_gpus; ++index) {
    if (!taken.contains(index)) theirs[index];
  }
  pair_where([](const auto& gpu, const auto& other) { return gpu.first == other.first; });
  pair_where([](const auto&, const auto&) { return true; });
  return numbering;
}

}  // namespace

void number_gpus_like(const Environment& reference, Report& report) {
  if (!tool_of(report).numbers_gpus) return;
  const Numbering numbering = pair_gpus(gpu_models(report.environment), gpu_models(reference));
  for (Case& measured : report.cases) {
    const auto device = measured.params.find("Device");
    if (device == measured.params.end() || !numbering.contains(device->second.text)) continue;
    std::string& index = device->second.text;
    const std::string label = " | Device=" + index;
    index = numbering.at(index);
    if (const std::size_t at = measured.id.find(label); at != std::string::npos) {
      measured.id.replace(at, label.size(), " | Device=" + index);
    }
  }
  Environment renumbered;
  for (const auto& [key, value] : report.environment) {
    const std::size_t dot = key.starts_with("gpu.") ? key.find('.', 4) : std::string::npos;
    const auto found = numbering.find(dot == std::string::npos ? "" : key.substr(4, dot - 4));
    renumbered[found == numbering.end() ? key : "gpu." + found->second + key.substr(dot)] = value;
  }
  report.environment = std::move(renumbered);
}

}  // namespace slowdiff
