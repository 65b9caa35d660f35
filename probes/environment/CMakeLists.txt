find_package(PkgConfig REQUIRED)
pkg_check_modules(libdw REQUIRED IMPORTED_TARGET GLOBAL libdw libelf)

slowdiff_part(probes_environment . USES probes_process PkgConfig::libdw)
