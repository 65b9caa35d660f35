# A program, not a script, so that the machine under test needs no interpreter.
add_library(gpu_judge STATIC EXCLUDE_FROM_ALL judge.cpp)
target_link_libraries(gpu_judge PUBLIC reports_stats reports_json)

add_executable(gpu_check EXCLUDE_FROM_ALL check.cpp main_job.cpp planted.cpp session.cpp steps.cpp)
target_link_libraries(gpu_check PRIVATE gpu_judge probes_process reports_import reports_render scenarios
                      ${CMAKE_DL_LIBS})
set_target_properties(gpu_check PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(NOT SLOWDIFF_HAS_CUDA)
  return()
endif()
foreach(side sound faulty)
  add_library(faults_${side} MODULE EXCLUDE_FROM_ALL faults.cu)
  target_link_libraries(faults_${side} PRIVATE slowdiff_plugin)
  target_compile_options(faults_${side} PRIVATE -lineinfo)
  set_target_properties(faults_${side} PROPERTIES PREFIX "" CUDA_RUNTIME_LIBRARY Shared
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_dependencies(gpu_check faults_${side})
endforeach()
target_compile_definitions(faults_faulty PRIVATE FAULTY=1)
