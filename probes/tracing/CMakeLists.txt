add_library(probes_tracing STATIC recording.cpp spool_reader.cpp)
target_link_libraries(probes_tracing PUBLIC probes_process reports_trace)

# What the traced program loads.
add_subdirectory(spool)
add_subdirectory(nvtx)
add_subdirectory(cupti)
