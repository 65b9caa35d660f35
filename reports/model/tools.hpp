#pragma once

#include "reports/model/report.hpp"

namespace slowdiff {

// What general code must know of the tool that wrote a report. Most tools need none of it.
struct ToolTraits {
  bool is_ours = false;
  // Its cases are kernels' machine code: nothing ran, and every figure is exact.
  bool reads_device_code = false;
  // Its time is the GPU's, taken cold; beside it stand a batch time and the host's time.
  bool times_gpu_cold = false;
  // Its ids hold the number of the GPU, which depends on the machine.
  bool numbers_gpus = false;
  // Its ids end in "/threads:N", and its versions divide figures by N differently.
  bool counts_threads = false;
  // Its names end in a count of CPUs, which cannot always be told from a part of the name.
  bool appends_cpu_count = false;
  bool ids_hold_params = false;
  // Its cases are a kernel's launches, whose parameters are their grid and block.
  bool times_each_launch = false;
  // How the reason starts of a case that it skipped for an error; null if it fails those.
  const char* error_skip_start = nullptr;
  // The parameter that says what a figure is, such as a throughput, and the flag that sets it.
  const char *mode_param = nullptr, *mode_flag = nullptr;
};

const ToolTraits& tool_of(const Report& report);

}  // namespace slowdiff
