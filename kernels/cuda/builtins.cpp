#include "kernels/cuda/builtins.hpp"

const slowdiff_workload* slowdiff_plugin(const char* name) {
  using namespace slowdiff::kernels;
  const std::string_view kernel = name;
  if (kernel == "dataloader") return plugin_for<dataloader::make_cuda>();
  if (kernel == "huge-tensor") return plugin_for<huge_tensor::make_cuda>();
  if (kernel == "overhead") return plugin_for<overhead::make_cuda>();
  if (kernel == "serialize") return plugin_for<serialize::make_cuda>();
  return nullptr;
}
