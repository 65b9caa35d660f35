add_library(probes_spool STATIC spool.cpp)
target_include_directories(probes_spool PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(probes_spool PUBLIC Threads::Threads)

# slowdiff_tracer(NAME SOURCES file... [USES target...]): a module that other people's programs
# load. It shows one symbol, is never unloaded, and does not need their libstdc++, which may be old.
function(slowdiff_tracer name)
  slowdiff_module(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE probes_spool)
  target_link_options(${name} PRIVATE LINKER:-z,nodelete LINKER:--gc-sections
                      LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)
  if(NOT SLOWDIFF_SANITIZE)
    target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc)
  endif()
endfunction()
