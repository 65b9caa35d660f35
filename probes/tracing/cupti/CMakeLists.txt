if(NOT SLOWDIFF_HAS_CUDA)
  return()
endif()
if(NOT TARGET nvidia_cupti)
  message(NOTICE "slowdiff: the CUDA toolkit has no CUPTI; building without the GPU tracer")
  return()
endif()

# Some toolkits keep the headers of CUPTI apart from the others.
find_path(CUPTI_INCLUDE_DIR cupti_activity.h
          HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/include)

add_library(probes_cupti STATIC decoder.cpp)
target_include_directories(probes_cupti SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS} ${CUPTI_INCLUDE_DIR})
target_link_libraries(probes_cupti PUBLIC probes_spool nvidia_cupti)
slowdiff_tracer(trace_cupti SOURCES tracer.cpp USES probes_cupti)
