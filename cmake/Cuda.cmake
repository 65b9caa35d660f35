# Sets SLOWDIFF_HAS_CUDA, and enables the CUDA language where a toolkit is found.
set(SLOWDIFF_HAS_CUDA OFF)
if(SLOWDIFF_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(NOT SLOWDIFF_CUDA OR NOT CMAKE_CUDA_COMPILER)
  message(NOTICE "slowdiff: no CUDA toolkit in use; building without the GPU modules")
  return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  # Newer cards compile the PTX of the last entry when they load it.
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
endif()
enable_language(CUDA)
if(CMAKE_VERSION VERSION_LESS 3.25.2)
  # nvcc knows C++20, but this CMake does not know that it does.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
set(CMAKE_CUDA_STANDARD 20)
find_package(CUDAToolkit REQUIRED)
set(SLOWDIFF_HAS_CUDA ON)
