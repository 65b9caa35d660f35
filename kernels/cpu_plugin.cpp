// The entry point of kernels_cpu.so. gesv has a module of its own, so that only it loads BLAS.
#include "kernels/cpu_workloads.hpp"

const slowdiff_workload* slowdiff_plugin(const char* name) {
  using namespace slowdiff::kernels;
  const std::string_view kernel = name;
  if (kernel == "serialize") return plugin_for<make_cpu_serialize>();
  if (kernel == "huge-tensor") return plugin_for<make_cpu_huge_tensor>();
  if (kernel == "dataloader") return plugin_for<make_cpu_dataloader>();
  if (kernel == "tcpstore") return plugin_for<make_cpu_tcpstore>();
  if (kernel == "overhead") return plugin_for<make_cpu_overhead>();
  return nullptr;
}
