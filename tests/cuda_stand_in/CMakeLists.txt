if(NOT SLOWDIFF_HAS_CUDA)
  return()
endif()

set(folder ${PROJECT_BINARY_DIR}/tests/cuda_stand_in)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${folder})
set(CMAKE_CXX_VISIBILITY_PRESET default)
set(CMAKE_VISIBILITY_INLINES_HIDDEN OFF)
include_directories(${PROJECT_SOURCE_DIR})
include_directories(SYSTEM ${CUDAToolkit_INCLUDE_DIRS}
                    $<TARGET_PROPERTY:CUDA::cupti,INTERFACE_INCLUDE_DIRECTORIES>)

add_library(cuda_stand_in MODULE activity.cpp context.cpp control.cpp graphs.cpp launches.cpp
            memory.cpp nvml.cpp runtime.cpp solvers.cpp transfers.cpp)
target_compile_definitions(cuda_stand_in PRIVATE REAL_CUDART="${CUDA_cudart_LIBRARY}")
set_source_files_properties(solvers.cpp PROPERTIES COMPILE_OPTIONS -O3)
add_dependencies(tests cuda_stand_in)

# It takes the file names, and the symbol versions, of the libraries that it replaces.
set(names libnvidia-ml.so.1)
foreach(library cudart cublas cusolver)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${CUDA_${library}_LIBRARY} OUTPUT_VARIABLE headers)
  string(REGEX MATCH "SONAME +([^\n]+)" match "${headers}")
  list(APPEND names ${CMAKE_MATCH_1})
  string(APPEND versions "${CMAKE_MATCH_1} {};\n")
endforeach()
foreach(name IN LISTS names)
  file(CREATE_LINK libcuda_stand_in.so ${folder}/${name} SYMBOLIC)
endforeach()
file(CONFIGURE OUTPUT versions.map CONTENT "${versions}")
target_link_options(cuda_stand_in PRIVATE LINKER:--version-script=${folder}/versions.map)

# The fibers jump between stacks, which a sanitizer must not see.
add_library(stand_in_fibers OBJECT fibers.cpp)
foreach(name host_kernels host_kernels_asan)
  add_library(${name} MODULE host_kernels.cpp)
  target_link_libraries(${name} PRIVATE stand_in_fibers)
  target_compile_options(${name} PRIVATE -Wno-unknown-pragmas)
  # nvcc's launch stubs have the same names as the kernels here.
  target_link_options(${name} PRIVATE LINKER:-Bsymbolic)
  add_dependencies(cuda_stand_in ${name})
endforeach()
target_compile_options(host_kernels_asan PRIVATE -O1 -g -fsanitize=address)
target_link_options(host_kernels_asan PRIVATE -fsanitize=address)

add_library(saxpy MODULE ${PROJECT_SOURCE_DIR}/examples/cuda_plugin/saxpy.cu)
target_link_libraries(saxpy PRIVATE slowdiff_plugin)
list(GET CMAKE_CUDA_ARCHITECTURES 0 one_architecture)
set_target_properties(saxpy PROPERTIES CUDA_RUNTIME_LIBRARY Shared
                      CUDA_ARCHITECTURES ${one_architecture})
add_dependencies(tests saxpy)
