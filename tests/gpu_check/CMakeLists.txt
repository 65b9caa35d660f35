slowdiff_test(gpu_check . USES gpu_judge)
add_dependencies(tests gpu_check)
