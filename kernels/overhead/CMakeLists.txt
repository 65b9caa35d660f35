slowdiff_builtin(kernels CPU cpu.cpp CUDA cuda.cpp launch.cu)
# At -O2, GCC leaves the vector add scalar.
set_source_files_properties(cpu.cpp TARGET_DIRECTORY kernels_cpu PROPERTIES COMPILE_OPTIONS
  "$<$<CONFIG:Release>:-O3>;$<$<CXX_COMPILER_ID:GNU>:-falign-loops=32>")
