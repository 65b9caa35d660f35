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
    """Under "noisy", a bursty memory hog runs on each core."""
    hogs = [
        subprocess.Popen(["taskset", "-c", str(cpu), PROGRAMS / "neighbour"])
        for cpu in (CPUS if name == "noisy" else [])
    ]
    try:
        yield
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()


def trials(count, trial):
    """Runs trial() `count` times, one at a time on each core, and bound to it."""
    free = queue.SimpleQueue()
    for cpu in CPUS:
        free.put(cpu)

    def bind():
        os.sched_setaffinity(0, {free.get()})

    with ThreadPoolExecutor(len(CPUS), initializer=bind) as pool:
        return list(pool.map(lambda _: trial(), range(count)))
