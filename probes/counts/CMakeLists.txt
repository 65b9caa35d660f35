slowdiff_part(probes_counts . USES probes_heap probes_process probes_stacks)
