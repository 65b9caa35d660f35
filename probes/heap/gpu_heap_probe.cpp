#include "probes/heap/gpu_heap_probe.hpp"

#include <filesystem>
#include <map>

#include "probes/stacks/source_paths.hpp"
#include "support/json_text.hpp"

namespace slowdiff {

GpuHeapProbe::GpuHeapProbe(ProbeTarget& target) : working_folder_(target.folder) {
  target.set_variable("SLOWDIFF_GPU_HEAP", folder_.path());
  target.hook_python();
}

std::vector<PlacedStack> GpuHeapProbe::bytes() const {
  constexpr double exact = 1e6;  // as many samples as leave no doubt
  std::map<std::string, PlacedFrame> files;
  std::map<double, std::vector<PlacedStack>> by_peak{{0, {}}};
  for (const auto& entry : std::filesystem::directory_iterator(folder_.path())) {
    if (entry.path().extension() != ".json") continue;
    const Value document = read_json_file(entry.path());
    std::vector<PlacedStack> stacks;
    double peak = 0;
    for (const Value& item : document.items()) {
      PlacedStack& stack = stacks.emplace_back(PlacedStack{
          .spent = Spent::live_gpu_bytes, .amount = item.items().at(0).number(), .samples = exact});
      peak += stack.amount;
      for (const Value& frame : item.items().at(1).items()) {
        const auto [known, is_new] = files.try_emplace(frame.items().at(0).text());
        if (is_new) known->second = frame_in_file(known->first, working_folder_);
        Place& place = stack.frames.emplace_back(known->second).place;
        place.function = frame.items().at(2).text();
        place.line = static_cast<int>(frame.items().at(1).number());
      }
      if (stack.frames.empty()) stacks.pop_back();
    }
    by_peak[peak] = std::move(stacks);
  }
  return merged(std::move(by_peak.rbegin()->second));
}

}  // namespace slowdiff
