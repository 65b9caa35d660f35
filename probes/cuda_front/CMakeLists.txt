# Only the wheel installs it, under the name of each CUDA module: see tools/wheel/bundle.py.
add_library(cuda_front MODULE front.cpp libraries.cpp)
target_link_libraries(cuda_front PRIVATE probes_spool ${CMAKE_DL_LIBS})
target_link_options(cuda_front PRIVATE LINKER:-z,nodelete LINKER:--gc-sections)
set_target_properties(cuda_front PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
