slowdiff_test(kernels . USES kernels_shared batched_solver scenarios ${CMAKE_DL_LIBS})
target_compile_definitions(kernels_test PRIVATE MODULE_DIR="${SLOWDIFF_MODULE_DIR}")
add_dependencies(kernels_test kernels_cpu solvers_cpu)
