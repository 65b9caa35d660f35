# A module of its own: OpenBLAS starts threads when it is loaded, and cuSOLVER costs 260 MB.
slowdiff_builtin(solvers RESETS SHARED systems.cpp CPU cpu.cpp
                 CUDA cuda.cpp cuda_solvers.cpp launch.cu)

find_package(PkgConfig REQUIRED)
pkg_check_modules(OpenBLAS REQUIRED IMPORTED_TARGET GLOBAL openblas)
pkg_check_modules(LAPACKE IMPORTED_TARGET GLOBAL lapacke)  # some builds of OpenBLAS hold it
pkg_check_modules(Highway IMPORTED_TARGET GLOBAL libhwy>=1.0)

add_library(batched_solver STATIC)
target_include_directories(batched_solver PUBLIC ${PROJECT_SOURCE_DIR})
if(NOT Highway_FOUND)
  message(NOTICE "slowdiff: no Highway 1.0 or later; gesv's batched method will be skipped")
  target_sources(batched_solver PRIVATE no_highway.cpp)
  target_link_libraries(batched_solver PUBLIC kernels_shared)
elseif(SLOWDIFF_PORTABLE)
  target_sources(batched_solver PRIVATE batched.cpp highway_dispatch.cpp)
  target_include_directories(batched_solver SYSTEM PUBLIC ${Highway_INCLUDEDIR})
  target_compile_definitions(batched_solver PUBLIC HWY_HEADER_ONLY)
else()
  target_sources(batched_solver PRIVATE batched.cpp)
  target_link_libraries(batched_solver PUBLIC PkgConfig::Highway)
endif()

# OpenBLAS comes first, so that LAPACKE calls it whichever LAPACK the system prefers.
target_link_libraries(solvers_cpu PRIVATE batched_solver PkgConfig::OpenBLAS
                      $<TARGET_NAME_IF_EXISTS:PkgConfig::LAPACKE>)
if(SLOWDIFF_HAS_CUDA)
  target_link_libraries(solvers_cuda PRIVATE nvidia_cublas nvidia_cusolver)
endif()
