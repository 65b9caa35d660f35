slowdiff_part(probes_stacks . USES probes_process)
