slowdiff_builtin(kernels SHARED object.cpp per_element.cpp CPU cpu.cpp CUDA cuda.cpp)
