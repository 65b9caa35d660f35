cmake_minimum_required(VERSION 3.25)
project(slowdiff VERSION 0.1.0 DESCRIPTION "Did it get slower, and why?" LANGUAGES C CXX)

option(SLOWDIFF_CUDA "Build the GPU modules where a CUDA toolkit is found" ON)
option(SLOWDIFF_TESTS "Define the tests and benchmarks (targets `tests` and `benchmarks`)" ON)
option(SLOWDIFF_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(SLOWDIFF_WERROR "Treat warnings as errors" OFF)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
include(Compiler)
include(Cuda)
include(Parts)

find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(reports)
add_subdirectory(scenarios)
add_subdirectory(kernels)
add_subdirectory(probes)
add_subdirectory(app)
include(Install)
add_subdirectory(tools/gpu)

if(SLOWDIFF_TESTS)
  enable_testing()
  add_subdirectory(tests EXCLUDE_FROM_ALL)
endif()
