# A module of its own: OpenBLAS starts threads when it is loaded, and cuSOLVER costs 260 MB.
slowdiff_builtin(solvers RESETS SHARED systems.cpp CPU cpu.cpp
                 CUDA cuda.cpp cuda_solvers.cpp launch.cu)

find_package(PkgConfig REQUIRED)
pkg_check_modules(OpenBLAS REQUIRED IMPORTED_TARGET GLOBAL openblas)
pkg_check_modules(LAPACKE REQUIRED IMPORTED_TARGET GLOBAL lapacke)
pkg_check_modules(Highway REQUIRED IMPORTED_TARGET GLOBAL libhwy)

add_library(batched_solver STATIC batched.cpp)
target_include_directories(batched_solver PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(batched_solver PUBLIC PkgConfig::Highway)

# OpenBLAS comes first, so that LAPACKE calls it whichever LAPACK the system prefers.
target_link_libraries(solvers_cpu PRIVATE batched_solver PkgConfig::OpenBLAS PkgConfig::LAPACKE)
if(SLOWDIFF_HAS_CUDA)
  target_link_libraries(solvers_cuda PRIVATE CUDA::cublas CUDA::cusolver)
endif()
