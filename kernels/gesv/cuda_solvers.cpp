#include "kernels/gesv/cuda_solvers.hpp"

#include <cublas_v2.h>
#include <cusolverDn.h>

#include <algorithm>
#include <ctime>
#include <type_traits>

#include "kernels/cuda/errors.hpp"

namespace slowdiff::kernels::gesv {
namespace {

const char* name_of(cusolverStatus_t status) {
  constexpr const char* names[] = {
      "CUSOLVER_STATUS_SUCCESS",          "CUSOLVER_STATUS_NOT_INITIALIZED",
      "CUSOLVER_STATUS_ALLOC_FAILED",     "CUSOLVER_STATUS_INVALID_VALUE",
      "CUSOLVER_STATUS_ARCH_MISMATCH",    "CUSOLVER_STATUS_MAPPING_ERROR",
      "CUSOLVER_STATUS_EXECUTION_FAILED", "CUSOLVER_STATUS_INTERNAL_ERROR"};
  return status < std::ssize(names) ? names[status] : "see cusolver_common.h";
}

const char* name_of(cublasStatus_t status) {
  return cublasGetStatusName(status);
}

template <class Status>
void check_library(Status status, const char* call) {
  if (status == Status{}) return;
  // The libraries report an earlier kernel's fault as a failure of their own.
  if (const cudaError_t error = cudaDeviceSynchronize(); is_sticky(error)) check(error, call);
  const std::string name = name_of(status);
  throw std::runtime_error((name.ends_with("ALLOC_FAILED") ? "out of device memory: " : "") +
                           std::string(call) + " failed with status " + std::to_string(status) +
                           " (" + name + ")");
}

template <auto destroy>
struct Destroy {
  void operator()(auto* handle) const { destroy(handle); }
};
template <class Pointer, auto destroy>
using Handle = std::unique_ptr<std::remove_pointer_t<Pointer>, Destroy<destroy>>;

double monotonic_seconds() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

template <class Pointer, class Status>
Pointer create_timed(Host host, Status (*create)(Pointer*), const char* call) {
  Pointer handle = nullptr;
  const double start = monotonic_seconds();
  check_library(create(&handle), call);
  host->set_cold_seconds("handle", monotonic_seconds() - start);
  return handle;
}

template <class Status>
void report_version(Host host, const char* key, Status (*get)(libraryPropertyType, int*)) {
  std::string version;
  for (const libraryPropertyType part : {MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL}) {
    int number = 0;
    if (get(part, &number) != Status{}) return;
    version += (version.empty() ? "" : ".") + std::to_string(number);
  }
  host->set_environment(key, version.c_str());
}

// One system after another. The 64-bit API, because n * n overflows an int from n = 46,341.
template <class T>
class Cusolver : public CudaSolver {
 public:
  Cusolver(Host host, const Gpu& gpu, const DeviceSystems<T>& systems)
      : systems_(systems),
        n_(static_cast<std::int64_t>(systems.n)),
        handle_(create_timed(host, cusolverDnCreate, "cusolverDnCreate")),
        pivots_(gpu.allocate<std::int64_t>(systems.n)),
        solve_info_(gpu.allocate<int>(1)) {
    report_version(host, "gpu.cusolver", cusolverGetProperty);
    check_library(cusolverDnSetStream(handle_.get(), gpu.stream()), "cusolverDnSetStream");
    cusolverDnParams_t params = nullptr;
    check_library(cusolverDnCreateParams(&params), "cusolverDnCreateParams");
    params_.reset(params);

    std::size_t host_bytes = 0;
    check_library(cusolverDnXgetrf_bufferSize(handle_.get(), params, n_, n_, type, systems.matrices,
                                              n_, type, &workspace_bytes_, &host_bytes),
                  "cusolverDnXgetrf_bufferSize");
    gpu.need_memory(static_cast<double>(workspace_bytes_));
    workspace_ = gpu.allocate<std::uint8_t>(workspace_bytes_);
    host_workspace_.resize(host_bytes);
  }

  void solve() override {
    for (std::size_t i = 0; i < systems_.batch; ++i) {
      T* matrix = systems_.matrices + i * systems_.n * systems_.n;
      check_library(
          cusolverDnXgetrf(handle_.get(), params_.get(), n_, n_, type, matrix, n_, pivots_.get(),
                           type, workspace_.get(), workspace_bytes_, host_workspace_.data(),
                           host_workspace_.size(), systems_.infos + i),
          "cusolverDnXgetrf");
      check_library(cusolverDnXgetrs(handle_.get(), params_.get(), CUBLAS_OP_N, n_, 1, type, matrix,
                                     n_, pivots_.get(), type, systems_.right_sides + i * systems_.n,
                                     n_, solve_info_.get()),
                    "cusolverDnXgetrs");
    }
  }

 private:
  static constexpr cudaDataType type = std::is_same_v<T, float> ? CUDA_R_32F : CUDA_R_64F;

  DeviceSystems<T> systems_;
  std::int64_t n_;
  Handle<cusolverDnHandle_t, cusolverDnDestroy> handle_;
  Handle<cusolverDnParams_t, cusolverDnDestroyParams> params_;
  DeviceArray<std::int64_t> pivots_;
  DeviceArray<int> solve_info_;  // apart, or it would erase getrf's report of a zero pivot
  std::size_t workspace_bytes_ = 0;
  DeviceArray<std::uint8_t> workspace_;
  std::vector<std::uint8_t> host_workspace_;
};

template <class T>
struct Batched {
  static constexpr auto getrf = cublasSgetrfBatched;
  static constexpr auto getrs = cublasSgetrsBatched;
};
template <>
struct Batched<double> {
  static constexpr auto getrf = cublasDgetrfBatched;
  static constexpr auto getrs = cublasDgetrsBatched;
};

template <class T>
class CublasBatched : public CudaSolver {
 public:
  CublasBatched(Host host, const Gpu& gpu, const DeviceSystems<T>& systems)
      : systems_(systems),
        handle_(create_timed(host, cublasCreate, "cublasCreate")),
        matrices_(gpu.upload(addresses(systems.matrices, systems.n * systems.n))),
        right_sides_(gpu.upload(addresses(systems.right_sides, systems.n))),
        pivots_(gpu.allocate<int>(systems.batch * systems.n)) {
    report_version(host, "gpu.cublas", cublasGetProperty);
    check_library(cublasSetStream(handle_.get(), gpu.stream()), "cublasSetStream");
  }

  void solve() override {
    const int n = static_cast<int>(systems_.n);
    for (std::size_t first = 0; first < systems_.batch; first += most_per_call) {
      const int count = static_cast<int>(std::min(most_per_call, systems_.batch - first));
      T* const* matrices = matrices_.get() + first;
      int* pivots = pivots_.get() + first * systems_.n;
      check_library(
          Batched<T>::getrf(handle_.get(), n, matrices, n, pivots, systems_.infos + first, count),
          "cublas getrfBatched");
      int bad_argument = 0;  // on the host, unlike getrf's; the status reports the same
      check_library(Batched<T>::getrs(handle_.get(), CUBLAS_OP_N, n, 1, matrices, n, pivots,
                                      right_sides_.get() + first, n, &bad_argument, count),
                    "cublas getrsBatched");
    }
  }

 private:
  // These calls have no 64-bit form. This many fit any dimension of a grid.
  static constexpr std::size_t most_per_call = 65535;

  std::vector<T*> addresses(T* first, std::size_t stride) const {
    std::vector<T*> each(systems_.batch);
    for (std::size_t i = 0; i < each.size(); ++i) each[i] = first + i * stride;
    return each;
  }

  DeviceSystems<T> systems_;
  Handle<cublasHandle_t, cublasDestroy> handle_;
  DeviceArray<T*> matrices_, right_sides_;
  DeviceArray<int> pivots_;
};

template <class T>
class WarpSolver : public CudaSolver {
 public:
  WarpSolver(const Gpu& gpu, const DeviceSystems<T>& systems) : gpu_(gpu), systems_(systems) {}

  void solve() override {
    launch_warp_solver(gpu_.stream(), systems_);
    gpu_.check_launches();
  }

 private:
  Gpu gpu_;
  DeviceSystems<T> systems_;
};

}  // namespace

template <class T>
std::unique_ptr<CudaSolver> make_solver(CudaMethod method, Host host, const Gpu& gpu,
                                        const DeviceSystems<T>& systems) {
  if (method == CudaMethod::warp) return std::make_unique<WarpSolver<T>>(gpu, systems);
  if (method == CudaMethod::cusolver) return std::make_unique<Cusolver<T>>(host, gpu, systems);
  return std::make_unique<CublasBatched<T>>(host, gpu, systems);
}

template std::unique_ptr<CudaSolver> make_solver(CudaMethod, Host, const Gpu&,
                                                 const DeviceSystems<float>&);
template std::unique_ptr<CudaSolver> make_solver(CudaMethod, Host, const Gpu&,
                                                 const DeviceSystems<double>&);

}  // namespace slowdiff::kernels::gesv
