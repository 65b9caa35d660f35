slowdiff_builtin(kernels SHARED geometry.cpp CPU cpu.cpp CUDA cuda.cpp launch.cu)
