"""Verdicts on Google Benchmark and pytest-benchmark suites, beside their own tools (2 hours).

--trials N sets the runs in a row of the second table; --only WORD runs the rows that hold it.
--at-once 1 gives each run the whole machine; the default is one on each core, and bound to it.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import time

from bench_import import COMPARE_PY, install_peers
from harness import ROOT, gated_json, print_table, scratch
from noise import PROGRAMS, condition, trials

SUITE = ROOT / "tests" / "benchmarks" / "gate" / "pytest_suite.py"
BUDGET_SECONDS = 2
FINE = ("--threshold=2%", f"--budget={BUDGET_SECONDS}s", "--no-explain")


class GoogleBenchmark:
    name, peer, changed = "Google Benchmark", "compare.py", "checksum/1024"
    command = [str(PROGRAMS / "gate_suite")]
    few = ["--benchmark_filter=/1024|checksum/64"]
    only_changed = ["--benchmark_filter=checksum/1024"]

    def peer_calls_slower(self, folder, factor, words):
        """By its U test at 5%, and a mean that is past the threshold."""
        repetitions = 20
        # It aims 40% past the least time.
        least = BUDGET_SECONDS / 2 / repetitions / 1.4
        flags = [f"--benchmark_repetitions={repetitions}", f"--benchmark_min_time={least}"]
        for side, work in (("base", 1), ("head", factor)):
            run([*self.command, *words, *flags, f"--benchmark_out={side}.json"], folder, work)
        run([*COMPARE_PY, "--dump_to_json=d.json", "benchmarks", "base.json", "head.json"], folder)
        return {
            row["name"]
            for row in json.loads((folder / "d.json").read_text())
            if row["utest"].get("time_pvalue", 1) < 0.05
            and statistics.mean(one["real_time_other"] for one in row["measurements"])
            > 1.02 * statistics.mean(one["real_time"] for one in row["measurements"])
        }


class Pytest:
    name, peer = "pytest-benchmark", "--benchmark-compare-fail"
    changed = "test_suite.py::test_checksum[1024]"
    command = [sys.executable, "-m", "pytest"]
    few = ["-k", "1024 and not format"]
    only_changed = ["-k", "checksum and 1024"]

    def peer_calls_slower(self, folder, factor, words):
        argv = [*self.command, *words, f"--benchmark-max-time={BUDGET_SECONDS / 2}"]
        run([*argv, "--benchmark-save=base"], folder)
        said = run(
            [*argv, "--benchmark-compare", "--benchmark-compare-fail=median:2%"], folder, factor
        )
        return {f"test_suite.py::{name}" for name in re.findall(r"(test_\S+) \(.*has failed", said)}


def run(argv, folder, factor=1):
    environment = {**os.environ, "FACTOR": str(factor)}
    result = subprocess.run(argv, cwd=folder, env=environment, capture_output=True, text=True)
    return result.stdout + result.stderr


def fails_the_gate(case):
    return case["verdict"] in ("slower", "failed", "removed") or any(
        case.get(mark) for mark in ("lost", "suspect", "unresolved")
    )


def ab(suite, folder, factor, words, *flags):
    sides = [
        f"env FACTOR={work:.2f} {shlex.join([*suite.command, *words])}" for work in (1, factor)
    ]
    diff, code = gated_json("ab", *sides, *flags, cwd=folder)
    failing = [case for case in diff["cases"] if fails_the_gate(case)]
    assert bool(failing) == bool(code), diff
    return failing, len(diff["cases"])


def timed_in_a_folder(trial):
    with scratch() as folder:
        shutil.copy(SUITE, folder / "test_suite.py")
        start = time.monotonic()
        return trial(folder), time.monotonic() - start


def function_of(case):
    return case["findings"][0]["evidence"].get("function")


def print_one_slower(suites, only):
    rows = []
    for suite in suites:
        for load in ("quiet", "busy"):
            if only not in f"30% {suite.name} {load}":
                continue
            with condition(load):
                (slower, count), seconds = timed_in_a_folder(
                    lambda f, s=suite: ab(s, f, 1.3, s.few)
                )
            told = [f"{case['id']} {case['ratio']:.2f}x in {function_of(case)}" for case in slower]
            rows.append([f"{suite.name}, {count} cases", load, f"{seconds:.0f} s", "; ".join(told)])
    print_table(["one is 30% slower", "machine", "took", "called slower"], rows)


def rate_rows(suite):
    def ours(factor):
        return lambda folder: {case["id"] for case in ab(suite, folder, factor, [], *FINE)[0]}

    def theirs(factor, words):
        return lambda folder: suite.peer_calls_slower(folder, factor, words)

    for load in ("quiet", "busy"):
        yield "unchanged", "slowdiff", load, ours(1)
        yield "+5% in one", "slowdiff", load, ours(1.05)
    yield "unchanged", suite.peer, "quiet", theirs(1, [])
    # A peer judges each benchmark by itself, so the other 19 need not run.
    yield "+5% in one", suite.peer, "quiet", theirs(1.05, suite.only_changed)


def print_rates(suites, options):
    rows = []
    for suite in suites:
        for change, tool, load, trial in rate_rows(suite):
            if options.only not in f"{suite.name} {change} {tool} {load}":
                continue
            with condition(load):
                results = trials(
                    options.trials, lambda t=trial: timed_in_a_folder(t), options.at_once
                )
            changed = set() if change == "unchanged" else {suite.changed}
            found = sum(bool(slower & changed) for slower, _ in results)
            alarms = sum(bool(slower - changed) for slower, _ in results)
            seconds = statistics.median(seconds for _, seconds in results)
            counts = [f"{found}/{len(results)}" if changed else "", f"{alarms}/{len(results)}"]
            rows.append([suite.name, change, tool, load, *counts, f"{seconds:.0f} s"])
            print(*rows[-1], sep="  ", flush=True)
    print_table(["suite of 20", "", "tool", "machine", "found", "false alarm", "median"], rows)


def main(arguments):
    parser = argparse.ArgumentParser()
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--only", default="")
    parser.add_argument("--at-once", type=int)
    options, _ = parser.parse_known_args(arguments)
    install_peers()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each start compiles pytest's plugins
    suites = [GoogleBenchmark(), Pytest()]
    print_one_slower(suites, options.only)
    print()
    print_rates(suites, options)
