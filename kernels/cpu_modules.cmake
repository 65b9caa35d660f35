# What the CPU and CUDA versions of the built-ins share.
add_library(kernels_shared STATIC
  common/placement.cpp common/posix.cpp common/workload.cpp
  dataloader/channel.cpp dataloader/loader.cpp
  gesv/systems.cpp
  huge_tensor/geometry.cpp
  serialize/object.cpp serialize/per_element.cpp)
target_include_directories(kernels_shared PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(kernels_shared PUBLIC slowdiff_plugin)

slowdiff_module(kernels_cpu
  SOURCES cpu_plugin.cpp dataloader/cpu.cpp huge_tensor/cpu.cpp overhead/cpu.cpp serialize/cpu.cpp
          tcpstore/cpu.cpp tcpstore/store.cpp
  USES kernels_shared Threads::Threads)

find_package(PkgConfig REQUIRED)
pkg_check_modules(OpenBLAS REQUIRED IMPORTED_TARGET GLOBAL openblas)
pkg_check_modules(LAPACKE REQUIRED IMPORTED_TARGET GLOBAL lapacke)
pkg_check_modules(Highway REQUIRED IMPORTED_TARGET GLOBAL libhwy)

add_library(batched_solver STATIC gesv/batched.cpp)
target_include_directories(batched_solver PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(batched_solver PUBLIC PkgConfig::Highway)

# OpenBLAS comes first, so that LAPACKE calls it whichever LAPACK the system prefers.
slowdiff_module(solvers_cpu SOURCES gesv/cpu.cpp
  USES kernels_shared batched_solver PkgConfig::OpenBLAS PkgConfig::LAPACKE Threads::Threads)

# At -O2, GCC leaves the vector add scalar.
set_source_files_properties(overhead/cpu.cpp PROPERTIES COMPILE_OPTIONS
  "$<$<CONFIG:Release>:-O3>;$<$<CXX_COMPILER_ID:GNU>:-falign-loops=32>")
