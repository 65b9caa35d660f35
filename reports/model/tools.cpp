#include "reports/model/tools.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "reports/model/kernel_code.hpp"

namespace slowdiff {
namespace {

struct Tool {
  std::string_view source;
  ToolTraits traits;
};

constexpr std::array tools{
    Tool{"slowdiff", {.is_ours = true}},
    Tool{device_code_source, {.reads_device_code = true}},
    Tool{"nvbench",
         {.times_gpu_cold = true, .numbers_gpus = true, .error_skip_start = "Unexpected error"}},
    Tool{"Nsight Compute", {.ids_hold_params = true, .times_each_launch = true}},
    Tool{"Google Benchmark", {.counts_threads = true}},
    Tool{"JMH", {.mode_param = "jmh.mode", .mode_flag = "-bm"}},
    Tool{"Go", {.appends_cpu_count = true, .ids_hold_params = true}},
};

}  // namespace

const ToolTraits& tool_of(const Report& report) {
  static constexpr ToolTraits plain;
  const auto* found = std::ranges::find(tools, report.source, &Tool::source);
  return found != tools.end() ? found->traits : plain;
}

}  // namespace slowdiff
