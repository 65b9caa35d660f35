find_package(PkgConfig REQUIRED)
pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw libelf)

slowdiff_part(probes_stacks . USES probes_environment probes_process PkgConfig::libdw ${CMAKE_DL_LIBS})
