# A program, not a script, so that the machine under test needs no interpreter.
add_library(gpu_judge STATIC EXCLUDE_FROM_ALL judge.cpp)
target_link_libraries(gpu_judge PUBLIC reports_stats reports_json)

add_executable(gpu_check EXCLUDE_FROM_ALL check.cpp)
target_link_libraries(gpu_check PRIVATE gpu_judge probes_process reports_import reports_render scenarios
                      ${CMAKE_DL_LIBS})
set_target_properties(gpu_check PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
