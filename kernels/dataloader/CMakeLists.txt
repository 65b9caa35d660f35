slowdiff_builtin(kernels SHARED channel.cpp loader.cpp CPU cpu.cpp CUDA cuda.cpp)
