// The workload of solvers_cuda.so. The systems are in device memory before the clock starts.
#include "kernels/builtins.hpp"
#include "kernels/gesv/cuda_solvers.hpp"
#include "kernels/gesv/systems.hpp"

namespace slowdiff::kernels::gesv {
namespace {

// An input that the solver overwrites, with the copy that restores it.
template <class T>
class Restorable {
 public:
  Restorable(const Gpu& gpu, const std::vector<T>& values)
      : bytes_(values.size() * sizeof(T)),
        original_(gpu.upload(values)),
        working_(gpu.allocate<T>(values.size())) {}

  T* get() const { return working_.get(); }
  void restore(const Gpu& gpu) {
    gpu.copy(working_.get(), original_.get(), bytes_, cudaMemcpyDeviceToDevice);
  }

 private:
  std::size_t bytes_;
  DeviceArray<T> original_, working_;
};

template <class T>
class Solving : public Workload {
 public:
  Solving(Host host, const Gpu& gpu, const Settings& settings, CudaMethod method)
      : host_(host),
        gpu_(gpu),
        systems_(settings),
        matrices_(gpu, systems_.matrices),
        right_sides_(gpu, systems_.right_sides),
        infos_(gpu.allocate<int>(settings.batch)),
        solver_(make_solver<T>(
            method, host, gpu,
            {matrices_.get(), right_sides_.get(), infos_.get(), settings.n, settings.batch})) {}

  void reset(std::uint64_t) override {
    matrices_.restore(gpu_);
    right_sides_.restore(gpu_);
  }

  // A workload with a reset gets one call at a time.
  void run(std::uint64_t) override { solver_->solve(); }

  void verify() override {
    const std::vector<int> infos = gpu_.download(infos_.get(), systems_.batch);
    for (std::size_t i = 0; i < infos.size(); ++i) {
      if (infos[i] > 0) throw_singular(i, infos[i]);
      if (infos[i] < 0) {
        throw std::runtime_error("getrf refused its argument " + std::to_string(-infos[i]));
      }
    }
    const std::vector<T> solutions = gpu_.download(right_sides_.get(), systems_.right_sides.size());
    host_->set_counter("residual", systems_.verify(solutions.data()));
  }

 private:
  Host host_;
  Gpu gpu_;
  Systems<T> systems_;
  Restorable<T> matrices_, right_sides_;
  DeviceArray<int> infos_;
  std::unique_ptr<CudaSolver> solver_;
};

}  // namespace

std::unique_ptr<Workload> make_cuda(Host host) {
  const Settings settings(host);
  const auto method = host.choice<CudaMethod>("method", {"cusolver", "cublas_batched", "warp"});
  if (method == CudaMethod::warp && settings.n > warp_lanes) {
    throw Skip("method=warp holds a row in each lane, so n is at most 32");
  }
  const Gpu gpu(host);
  // Per system: two addresses, an info and the pivots.
  const double index_bytes = static_cast<double>(settings.batch) * (20 + 4.0 * settings.n);
  gpu.need_memory(2 * settings.bytes() + index_bytes);
  host.need_memory(settings.bytes() + index_bytes);
  host->set_work("flop", settings.flop());
  if (settings.is_f64) return std::make_unique<Solving<double>>(host, gpu, settings, method);
  return std::make_unique<Solving<float>>(host, gpu, settings, method);
}

}  // namespace slowdiff::kernels::gesv
