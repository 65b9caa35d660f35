slowdiff_part(scenarios . USES reports_model)
target_include_directories(scenarios PRIVATE ${PROJECT_BINARY_DIR}/kernels)  # for catalogue.inc
