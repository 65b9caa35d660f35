// cuSOLVER's 64-bit LU and cuBLAS's batched LU, for one right-hand side and no transposition.
#include <cublas_v2.h>
#include <cusolverDn.h>

#include <cmath>
#include <utility>

#include "tests/cuda_stand_in/context.hpp"
#include "tests/cuda_stand_in/control.hpp"

using namespace stand_in;

struct cusolverDnContext {
  cudaStream_t stream = nullptr;
};
struct cublasContext {
  cudaStream_t stream = nullptr;
};
struct cusolverDnParams {};

namespace {

constexpr std::size_t device_workspace_bytes = 1000, host_workspace_bytes = 100;

// Column-major with pivots from 1. Gives LAPACK's `info`.
template <class T, class Pivot>
int factor(std::int64_t n, T* a, std::int64_t lda, Pivot* pivots) {
  int info = 0;
  for (std::int64_t k = 0; k < n; ++k) {
    T* column = a + k * lda;
    std::int64_t pivot = k;
    for (std::int64_t i = k; i < n; ++i) {
      if (std::abs(column[i]) > std::abs(column[pivot])) pivot = i;
    }
    pivots[k] = static_cast<Pivot>(pivot + 1);
    if (column[pivot] == 0) {
      if (info == 0) info = static_cast<int>(k + 1);
      continue;
    }
    for (std::int64_t j = 0; j < n; ++j) std::swap(a[k + j * lda], a[pivot + j * lda]);
    for (std::int64_t i = k + 1; i < n; ++i) column[i] /= column[k];
    for (std::int64_t j = k + 1; j < n; ++j) {
      const T top = a[k + j * lda];
      for (std::int64_t i = k + 1; i < n; ++i) a[i + j * lda] -= column[i] * top;
    }
  }
  return info;
}

template <class T, class Pivot>
void substitute(std::int64_t n, const T* a, std::int64_t lda, const Pivot* pivots, T* b) {
  for (std::int64_t k = 0; k < n; ++k) std::swap(b[k], b[pivots[k] - 1]);
  for (std::int64_t k = 0; k < n; ++k) {
    for (std::int64_t i = k + 1; i < n; ++i) b[i] -= a[i + k * lda] * b[k];
  }
  for (std::int64_t k = n - 1; k >= 0; --k) {
    b[k] /= a[k + k * lda];
    for (std::int64_t i = 0; i < k; ++i) b[i] -= a[i + k * lda] * b[k];
  }
}

template <class T>
bool on_device(const char* what, const T* pointer, std::size_t count) {
  if (Context::get().memory().on_device(pointer, count * sizeof(T))) return true;
  complain(std::string(what) + " must lie wholly in device memory");
  return false;
}

bool on_host(const char* what, const void* pointer) {
  if (pointer && !Context::get().memory().on_device(pointer)) return true;
  complain(std::string(what) + " must lie in host memory");
  return false;
}

// Both libraries number these statuses, each in its own way.
template <class Status>
struct Statuses {
  Status invalid, failed;
};
constexpr Statuses<cusolverStatus_t> cusolver{CUSOLVER_STATUS_INVALID_VALUE,
                                              CUSOLVER_STATUS_EXECUTION_FAILED};
constexpr Statuses<cublasStatus_t> cublas{CUBLAS_STATUS_INVALID_VALUE,
                                          CUBLAS_STATUS_EXECUTION_FAILED};

template <class Status>
Status launch(Statuses<Status> statuses, const char* name, cudaStream_t stream, bool valid,
              const Work& work) {
  if (const int status = begin_call(name, statuses.failed)) return Status(status);
  if (!valid) return statuses.invalid;
  Context& context = Context::get();
  const cudaError_t error =
      context.call("cudaLaunchKernel", CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000,
                   [&] { return context.launch({name, 1, 1, work}, stream); });
  return error ? statuses.failed : Status{};
}

template <class Status, class Handle>
Status create(const char* name, Handle** handle) {
  constexpr int not_initialized = 1;
  if (const int status = begin_call(name, not_initialized)) return Status(status);
  if (cudaFree(nullptr) != cudaSuccess) return Status(not_initialized);
  *handle = new Handle;
  return Status{};
}

template <class T>
cusolverStatus_t getrf(cudaStream_t stream, bool valid, std::int64_t n, T* a, std::int64_t lda,
                       std::int64_t* pivots, int* info) {
  valid = valid && lda >= n && on_device("A", a, n * lda) && on_device("ipiv", pivots, n) &&
          on_device("info", info, 1);
  return launch(cusolver, "cusolverDnXgetrf", stream, valid,
                [=] { return *info = factor(n, a, lda, pivots), cudaSuccess; });
}

template <class T>
cusolverStatus_t getrs(cudaStream_t stream, bool valid, std::int64_t n, const T* a,
                       std::int64_t lda, const std::int64_t* pivots, T* b, int* info) {
  valid = valid && lda >= n && on_device("A", a, n * lda) && on_device("ipiv", pivots, n) &&
          on_device("B", b, n) && on_device("info", info, 1);
  return launch(cusolver, "cusolverDnXgetrs", stream, valid,
                [=] { return substitute(n, a, lda, pivots, b), *info = 0, cudaSuccess; });
}

template <class T>
cublasStatus_t getrf_batched(const char* name, cublasHandle_t handle, int n, T* const* a, int lda,
                             int* pivots, int* info, std::size_t batch) {
  const bool valid = lda >= n && on_device("Aarray", a, batch) &&
                     on_device("PivotArray", pivots, batch * n) && on_device("info", info, batch);
  return launch(cublas, name, handle->stream, valid, [=] {
    for (std::size_t i = 0; i < batch; ++i) {
      if (!on_device("each A", a[i], std::size_t(n) * lda)) return cudaErrorIllegalAddress;
      info[i] = factor(n, a[i], lda, pivots + i * n);
    }
    return cudaSuccess;
  });
}

template <class T>
cublasStatus_t getrs_batched(const char* name, cublasHandle_t handle, bool valid, int n,
                             const T* const* a, int lda, const int* pivots, T* const* b, int* info,
                             std::size_t batch) {
  valid = valid && lda >= n && on_device("Aarray", a, batch) && on_device("Barray", b, batch) &&
          on_device("devIpiv", pivots, batch * n) && on_host("info", info);
  if (valid) *info = 0;
  return launch(cublas, name, handle->stream, valid, [=] {
    for (std::size_t i = 0; i < batch; ++i) {
      if (!on_device("each A", a[i], std::size_t(n) * lda) || !on_device("each B", b[i], n)) {
        return cudaErrorIllegalAddress;
      }
      substitute(n, a[i], lda, pivots + i * n, b[i]);
    }
    return cudaSuccess;
  });
}

}  // namespace

cusolverStatus_t cusolverGetProperty(libraryPropertyType, int* value) {
  return *value = 0, CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
  return create<cusolverStatus_t>(__func__, handle);
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
  return delete handle, CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t* params) {
  return create<cusolverStatus_t>(__func__, params);
}

cusolverStatus_t cusolverDnDestroyParams(cusolverDnParams_t params) {
  return delete params, CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return cusolverStatus_t(begin_call(__func__, cusolver.invalid));
}

cusolverStatus_t cusolverDnXgetrf_bufferSize(cusolverDnHandle_t, cusolverDnParams_t, int64_t,
                                             int64_t, cudaDataType, const void*, int64_t,
                                             cudaDataType, size_t* on_device, size_t* on_host) {
  *on_device = device_workspace_bytes;
  *on_host = host_workspace_bytes;
  return cusolverStatus_t(begin_call(__func__, cusolver.invalid));
}

cusolverStatus_t cusolverDnXgetrf(cusolverDnHandle_t handle, cusolverDnParams_t params, int64_t m,
                                  int64_t n, cudaDataType type, void* a, int64_t lda,
                                  int64_t* pivots, cudaDataType compute_type, void* device_work,
                                  size_t device_bytes, void* host_work, size_t host_bytes,
                                  int* info) {
  const bool valid = params && m == n && type == compute_type &&
                     device_bytes >= device_workspace_bytes && host_bytes >= host_workspace_bytes &&
                     on_device("bufferOnDevice", static_cast<char*>(device_work), device_bytes) &&
                     on_host("bufferOnHost", host_work);
  if (type == CUDA_R_32F) {
    return getrf(handle->stream, valid, n, static_cast<float*>(a), lda, pivots, info);
  }
  return getrf(handle->stream, valid && type == CUDA_R_64F, n, static_cast<double*>(a), lda, pivots,
               info);
}

cusolverStatus_t cusolverDnXgetrs(cusolverDnHandle_t handle, cusolverDnParams_t params,
                                  cublasOperation_t operation, int64_t n, int64_t columns,
                                  cudaDataType type, const void* a, int64_t lda,
                                  const int64_t* pivots, cudaDataType b_type, void* b, int64_t ldb,
                                  int* info) {
  const bool valid =
      params && operation == CUBLAS_OP_N && columns == 1 && type == b_type && ldb >= n;
  if (type == CUDA_R_32F) {
    return getrs(handle->stream, valid, n, static_cast<const float*>(a), lda, pivots,
                 static_cast<float*>(b), info);
  }
  return getrs(handle->stream, valid && type == CUDA_R_64F, n, static_cast<const double*>(a), lda,
               pivots, static_cast<double*>(b), info);
}

cublasStatus_t cublasGetProperty(libraryPropertyType, int* value) {
  return *value = 0, CUBLAS_STATUS_SUCCESS;
}

const char* cublasGetStatusName(cublasStatus_t status) {
  return status == cublas.failed    ? "CUBLAS_STATUS_EXECUTION_FAILED"
         : status == cublas.invalid ? "CUBLAS_STATUS_INVALID_VALUE"
                                    : "CUBLAS_STATUS_NOT_INITIALIZED";
}

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  return create<cublasStatus_t>("cublasCreate", handle);
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  return delete handle, CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return cublasStatus_t(begin_call("cublasSetStream", cublas.invalid));
}

cublasStatus_t cublasSgetrfBatched(cublasHandle_t handle, int n, float* const a[], int lda,
                                   int* pivots, int* info, int batch) {
  return getrf_batched(__func__, handle, n, a, lda, pivots, info, batch);
}

cublasStatus_t cublasDgetrfBatched(cublasHandle_t handle, int n, double* const a[], int lda,
                                   int* pivots, int* info, int batch) {
  return getrf_batched(__func__, handle, n, a, lda, pivots, info, batch);
}

cublasStatus_t cublasSgetrsBatched(cublasHandle_t handle, cublasOperation_t operation, int n,
                                   int columns, const float* const a[], int lda, const int* pivots,
                                   float* const b[], int ldb, int* info, int batch) {
  const bool valid = operation == CUBLAS_OP_N && columns == 1 && ldb >= n;
  return getrs_batched(__func__, handle, valid, n, a, lda, pivots, b, info, batch);
}

cublasStatus_t cublasDgetrsBatched(cublasHandle_t handle, cublasOperation_t operation, int n,
                                   int columns, const double* const a[], int lda, const int* pivots,
                                   double* const b[], int ldb, int* info, int batch) {
  const bool valid = operation == CUBLAS_OP_N && columns == 1 && ldb >= n;
  return getrs_batched(__func__, handle, valid, n, a, lda, pivots, b, info, batch);
}
