"""The time and memory of whole commands, side by side on a machine whose speed drifts."""

import subprocess
import sys
from statistics import mean, median

from harness import print_table

# Spawned from a small process, since Linux counts the parent's memory in a child's peak.
MEASURE = """
import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ,
                                           file_actions=quiet), 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(status))
"""


def cost(argv):
    """The seconds and peak MiB of one run. Only `diff` and `history` exit 1 as a verdict."""
    wrapped = [sys.executable, "-S", "-c", MEASURE, *map(str, argv)]
    result = subprocess.run(wrapped, capture_output=True, text=True, check=True)
    seconds, mebibytes, code = map(float, result.stdout.split())
    gates = argv[1] in ("diff", "history")
    if code not in ((0, 1) if gates else (0,)) or "Traceback" in result.stderr:
        raise RuntimeError(f"{argv[:3]} exited with {code}: {result.stderr}")
    return seconds, mebibytes


def side_by_side(short, long, rounds=5):
    """Table cells for both costs and their ratios, each the median over the rounds.

    Five runs of the short command come before and after each long one. The least of several runs
    would favour the short command, which fits into the machine's fast spells.
    """

    def one_round():
        before = [cost(short) for _ in range(5)]
        seconds, mebibytes = cost(long)
        around = before + [cost(short) for _ in range(5)]
        short_seconds, short_mebibytes = map(mean, zip(*around))
        ratios = seconds / short_seconds, mebibytes / short_mebibytes
        return short_seconds, short_mebibytes, seconds, mebibytes, *ratios

    *costs, time_ratio, memory_ratio = map(median, zip(*(one_round() for _ in range(rounds))))
    cells = [
        f"{seconds:.3f} s, {mebibytes:.0f} MiB" for seconds, mebibytes in (costs[:2], costs[2:])
    ]
    return [*cells, f"{time_ratio:.1f}x", f"{memory_ratio:.1f}x"]


def print_ratios(header, rows):
    print_table([*header, "time", "memory"], rows)
