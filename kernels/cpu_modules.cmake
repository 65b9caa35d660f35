# What the CPU and CUDA versions of the built-ins share.
add_library(kernels_shared STATIC
  common/placement.cpp common/posix.cpp common/workload.cpp
  dataloader/channel.cpp dataloader/loader.cpp
  gesv/systems.cpp
  huge_tensor/geometry.cpp
  serialize/object.cpp serialize/per_element.cpp)
target_include_directories(kernels_shared PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(kernels_shared PUBLIC slowdiff_plugin)
