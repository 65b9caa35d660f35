"""Comparisons that load, slow commands or rare slow runs could turn around (8 minutes).

--only WORD runs the rows whose name holds it.
"""

import argparse
import itertools
import statistics
import subprocess
import sys
import time
from collections import Counter

from harness import print_table, scratch, slowdiff_json
from noise import PROGRAMS, SPIN, calibrate, condition, trials

PYTEST_SUITE = """
def test_sum(benchmark):
    benchmark.pedantic(sum, (range(300),), rounds=100_000)
"""


def verdicts_text(verdicts):
    return ", ".join(f"{count} {verdict}" for verdict, count in Counter(verdicts).most_common())


def pairs(base, head, noise, count):
    def trial():
        start = time.monotonic()
        verdict = slowdiff_json("ab", "--no-explain", base, head)["verdict"]
        return verdict, time.monotonic() - start

    with condition(noise):
        verdicts, seconds = zip(*trials(count, trial, 1 if noise == "busy" else None))
    return verdicts_text(verdicts), f"{statistics.median(seconds):.1f} s"


def one_process_a_side(runs):
    with scratch() as folder, condition("busy"):
        (folder / "test_sum.py").write_text(PYTEST_SUITE)
        results = [folder / f"{run}.json" for run in range(runs)]
        for result in results:
            argv = [sys.executable, "-m", "pytest", f"--benchmark-json={result}"]
            subprocess.run(argv, cwd=folder, check=True, capture_output=True)
        diffs = [slowdiff_json("diff", *pair) for pair in itertools.permutations(results, 2)]
    return verdicts_text(diff["verdict"] for diff in diffs), ""


def rows_for(steps):
    """steps(ratio) is the work of `ratio` times 5 ms."""

    def shape(kind, ratio=4):
        return f"{PROGRAMS / 'shapes'} {kind} {steps(ratio)}"

    def busy(base, head):
        return lambda: pairs(base, head, "busy", 6)

    def quiet(base, head, count):
        return lambda: pairs(f"{SPIN} {base}", f"{SPIN} {head}", "quiet", count)

    return [
        (
            "busy: a thread, then 30% more on main",
            "slower",
            busy(shape("thread"), shape("main", 5.2)),
        ),
        ("busy: main, then a thread", "not slower", busy(shape("main"), shape("thread"))),
        ("busy: main, then two threads", "not slower", busy(shape("main"), shape("two-threads"))),
        ("busy: the head yields its CPU", "not same", busy(shape("main"), shape("yield"))),
        ("busy: stored pytest-benchmark runs", "not slower", lambda: one_process_a_side(5)),
        ("1 s, 1 in 10 doubled, +50%", "slower", quiet(f"{steps(200)} 10", f"{steps(300)} 10", 6)),
        ("5 ms, 1 in 20 ten times as long", "slower", quiet(steps(), f"{steps()} 20 10", 24)),
    ]


def main(arguments):
    parser = argparse.ArgumentParser()
    parser.add_argument("--only", default="")
    options, _ = parser.parse_known_args(arguments)
    table = []
    for name, right, measure in rows_for(calibrate(0.005)):
        if options.only in name:
            table.append([name, right, *measure()])
            print(*table[-1], sep="  |  ", flush=True)
    print()
    print_table(["comparison", "right", "verdicts", "median"], table)
