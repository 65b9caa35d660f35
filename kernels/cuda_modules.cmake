# The solvers have a module of their own because loading cuSOLVER costs 260 MB.
slowdiff_module(device_cuda SOURCES cuda/device.cpp cuda/nvml.cpp USES CUDA::cudart ${CMAKE_DL_LIBS})

add_library(kernels_gpu STATIC cuda/gpu.cpp)
target_link_libraries(kernels_gpu PUBLIC kernels_shared CUDA::cudart)

slowdiff_module(kernels_cuda USES kernels_gpu SOURCES cuda/builtins.cpp
  dataloader/cuda.cpp serialize/cuda.cpp
  huge_tensor/cuda.cpp huge_tensor/launch.cu
  overhead/cuda.cpp overhead/launch.cu)
slowdiff_module(solvers_cuda USES kernels_gpu CUDA::cublas CUDA::cusolver
  SOURCES gesv/cuda.cpp gesv/cuda_solvers.cpp gesv/launch.cu)

# With one shared runtime, the device module sees the launch errors of the others.
set_target_properties(kernels_cuda solvers_cuda PROPERTIES
  CUDA_RUNTIME_LIBRARY Shared CUDA_VISIBILITY_PRESET hidden)
