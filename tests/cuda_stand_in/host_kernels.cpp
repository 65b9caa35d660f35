// Our kernels' own source, compiled for the host. A launch finds its kernel here by mangled name,
// which also proves that both compilers saw the same signature.
#include <dlfcn.h>

#include <tuple>

#include "tests/cuda_stand_in/device_code.hpp"
#include "tests/cuda_stand_in/host_kernel.hpp"

#include "examples/cuda_plugin/saxpy.cuh"
#include "kernels/gesv/kernels.cuh"
#include "kernels/huge_tensor/kernels.cuh"
#include "kernels/overhead/kernels.cuh"
#include "tools/gpu/faults.cuh"

namespace {

using namespace slowdiff::kernels;

void note_pointers(std::vector<const void*>&, const auto&) {}

template <class T>
void note_pointers(std::vector<const void*>& pointers, T* const& pointer) {
  pointers.push_back(pointer);
}

template <class T>
void note_pointers(std::vector<const void*>& pointers, const huge_tensor::Visit<T>& visit) {
  pointers.push_back(visit.tensor.allocations);
  pointers.push_back(visit.order);
}

template <class... Parameters>
stand_in::BoundKernel bind(void (*kernel)(Parameters...), void** arguments) {
  std::tuple<Parameters...> values;
  std::apply([&](auto&... value) { (std::memcpy(&value, *arguments++, sizeof value), ...); },
             values);
  stand_in::BoundKernel bound{.thread = [=] { std::apply(kernel, values); }};
  std::apply([&](const auto&... value) { (note_pointers(bound.pointers, value), ...); }, values);
  return bound;
}

struct Listed {
  void* address;
  stand_in::Bind bind;
};

template <auto kernel>
const Listed listed{reinterpret_cast<void*>(kernel),
                    [](void** arguments) { return bind(kernel, arguments); }};

}  // namespace

stand_in::Bind stand_in_find_kernel(const char* mangled_name) {
  for (const Listed& kernel : {
           listed<saxpy>,
           listed<faults::spin>,
           listed<overhead::do_nothing>,
           listed<overhead::add>,
           listed<gesv::solve_by_warp<float>>,
           listed<gesv::solve_by_warp<double>>,
           listed<huge_tensor::fill_values<float>>,
           listed<huge_tensor::fill_values<std::int64_t>>,
           listed<huge_tensor::gather_rows<float>>,
           listed<huge_tensor::gather_rows<std::int64_t>>,
           listed<huge_tensor::shuffle_rows<float>>,
           listed<huge_tensor::shuffle_rows<std::int64_t>>,
           listed<huge_tensor::embedding_scatter_add<float>>,
           listed<huge_tensor::embedding_scatter_add<std::int64_t>>,
       }) {
    Dl_info symbol{};
    dladdr(kernel.address, &symbol);
    if (symbol.dli_sname && std::strcmp(symbol.dli_sname, mangled_name) == 0) return kernel.bind;
  }
  return nullptr;
}
