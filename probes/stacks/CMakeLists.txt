slowdiff_part(probes_stacks . USES probes_environment probes_process ${CMAKE_DL_LIBS})
