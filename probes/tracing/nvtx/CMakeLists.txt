# NVTX is only headers, so this is built wherever they are found, even without the GPU modules.
find_path(NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h
          HINTS ${CUDAToolkit_INCLUDE_DIRS} PATHS /usr/local/cuda/include /opt/cuda/include)
if(NOT NVTX_INCLUDE_DIR)
  message(NOTICE "slowdiff: no NVTX headers; building without the NVTX collector")
  return()
endif()

add_library(nvtx_headers INTERFACE)
target_include_directories(nvtx_headers SYSTEM INTERFACE ${NVTX_INCLUDE_DIR})
slowdiff_tracer(trace_nvtx SOURCES collector.cpp step_range.cpp USES nvtx_headers ${CMAKE_DL_LIBS})
