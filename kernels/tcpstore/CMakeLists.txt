slowdiff_builtin(kernels CPU cpu.cpp store.cpp)
