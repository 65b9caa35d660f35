if(NOT TARGET trace_nvtx)
  return()
endif()

add_executable(nvtx_program nvtx_program.cpp)
target_link_libraries(nvtx_program PRIVATE nvtx_headers Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(nvtx_program PRIVATE -O0)
set_target_properties(nvtx_program PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(tests nvtx_program)
