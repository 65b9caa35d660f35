"""The work and the neighbours that the benchmarks of verdicts share."""

import contextlib
import os
import queue
import subprocess
from concurrent.futures import ThreadPoolExecutor

from harness import BUILD, slowdiff_json

PROGRAMS = BUILD / "tests" / "benchmarks" / "gate"
SPIN = PROGRAMS / "spin"
CPUS = sorted(os.sched_getaffinity(0))
CONDITIONS = ("quiet", "noisy")


def spin_seconds(steps):
    report = slowdiff_json("run", "--budget", "0.3s", "--no-explain", "--", SPIN, steps)
    return report["cases"][0]["seconds"]["median"]


def calibrate(seconds):
    """Gives steps(ratio): the steps for which the whole command takes `ratio` times `seconds`."""
    start_up = spin_seconds(0)
    per_step = (spin_seconds(4_000_000) - start_up) / 4_000_000
    return lambda ratio=1.0: round((seconds * ratio - start_up) / per_step)


@contextlib.contextmanager
def condition(name):
    """On each core, "noisy" runs a bursty memory hog, and "busy" a process that never rests."""
    hog = {"noisy": [PROGRAMS / "neighbour"], "busy": [SPIN, str(2**63)]}.get(name)
    hogs = [subprocess.Popen(["taskset", "-c", str(cpu), *hog]) for cpu in (CPUS if hog else [])]
    try:
        yield
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()


def trials(count, trial, at_once=None):
    """Runs trial() `count` times: one on each core and bound to it, unless `at_once` differs."""
    at_once = at_once or len(CPUS)
    free = queue.SimpleQueue()
    for cpu in CPUS:
        free.put(cpu)

    def bind():
        os.sched_setaffinity(0, {free.get()})

    with ThreadPoolExecutor(at_once, initializer=bind if at_once == len(CPUS) else None) as pool:
        return list(pool.map(lambda _: trial(), range(count)))
