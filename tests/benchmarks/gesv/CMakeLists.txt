add_executable(direct_lapack direct_lapack.cpp)
target_link_libraries(direct_lapack PRIVATE PkgConfig::OpenBLAS)
add_dependencies(benchmarks direct_lapack)
