add_library(probes_tracing STATIC clock_watch.cpp recording.cpp spool_reader.cpp)
target_link_libraries(probes_tracing PUBLIC probes_process reports_trace ${CMAKE_DL_LIBS})

# What the traced program loads.
add_subdirectory(spool)
add_subdirectory(nvtx)
add_subdirectory(cupti)
