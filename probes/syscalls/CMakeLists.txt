slowdiff_part(probes_syscalls . USES probes_process)
