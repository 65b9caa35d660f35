add_library(slowdiff_plugin INTERFACE)
target_include_directories(slowdiff_plugin INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)

include(cpu_modules.cmake)
if(SLOWDIFF_HAS_CUDA)
  include(cuda_modules.cmake)
endif()
