slowdiff_part(probes_environment . USES probes_process)
