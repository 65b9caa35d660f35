add_library(probes_heap STATIC gpu_heap_probe.cpp heap_log.cpp heap_probe.cpp)
target_link_libraries(probes_heap PUBLIC probes_process probes_stacks)
slowdiff_precompile(probes_heap parts)

# Loaded into the user's programs, so it needs the C library alone.
slowdiff_module(heap_watch SOURCES watch/heap_watch.cpp USES ${CMAKE_DL_LIBS} Threads::Threads)
target_compile_options(heap_watch PRIVATE -fno-sanitize=all -fno-exceptions -fno-builtin)
target_link_options(heap_watch PRIVATE -fno-sanitize=all LINKER:--as-needed)
set_target_properties(heap_watch PROPERTIES LINKER_LANGUAGE C)
