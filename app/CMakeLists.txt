find_package(CLI11 REQUIRED)
add_subdirectory(workers)

# The folders below workers/ hold programs of their own.
file(GLOB sources CONFIGURE_DEPENDS */*.cpp cli/manual/*.cpp)
add_library(app STATIC ${sources})
target_link_libraries(app
  PUBLIC scenarios reports_compare reports_import reports_render
         probes_environment probes_syscalls probes_stacks probes_tracing probes_counts
  PRIVATE CLI11::CLI11)
slowdiff_precompile(app parts)
slowdiff_unity(app ${sources})
# Parsing happens once, and optimising CLI11 takes longer than all the rest of the folder.
set_source_files_properties(cli/parse.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)

add_executable(slowdiff main.cpp)
target_compile_definitions(slowdiff PRIVATE SLOWDIFF_VERSION="${PROJECT_VERSION}")
target_link_libraries(slowdiff PRIVATE app)
set_target_properties(slowdiff PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(slowdiff slowdiff-worker slowdiff-stepper slowdiff-launcher heap_watch)
install(TARGETS slowdiff)
