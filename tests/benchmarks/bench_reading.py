"""Reading and diffing large files, beside another build of slowdiff.

--baseline PATH names that build's executable; without it, only this build's costs are shown.
"""

import argparse
import subprocess
from statistics import median

from bench_import import write_results
from bench_traces import write_trace
from costs import cost
from harness import SLOWDIFF, print_table, scratch


def commands(folder):
    """Names, arguments and rounds."""

    def results(cases):
        return [write_results(folder / f"{side}{cases}.json", cases, 10) for side in "ab"]

    small, large = results(10_000), results(100_000)
    reports = [path.with_suffix(".report.json") for path in small]
    for path, report in zip(small, reports):
        subprocess.run([SLOWDIFF, "show", path, "-o", report], check=True, capture_output=True)
    runs = [write_results(folder / f"{run}.json", 20, 1) for run in range(2000)]
    return [
        ("show, 20 cases", ["show", runs[0]], 101),
        ("show, 35 MB trace", ["show", write_trace(folder / "35.json", 35e6)], 11),
        ("diff, 10,000 imported cases", ["diff", *small], 7),
        ("diff, 10,000 of ours, as JSON", ["diff", *reports, "--format=json"], 7),
        ("history, 2,000 runs", ["history", *runs], 7),
        ("show, 1 GB trace", ["show", write_trace(folder / "1000.json", 1e9)], 1),
        ("diff, 100,000 cases, as HTML", ["diff", *large, "--format=html"], 1),
    ]


def main(arguments):
    parser = argparse.ArgumentParser()
    parser.add_argument("--baseline")
    baseline = parser.parse_known_args(arguments)[0].baseline
    builds = [SLOWDIFF, *([baseline] if baseline else [])]
    rows = []
    with scratch() as folder:
        for name, args, rounds in commands(folder):
            costs = [[cost([build, *args]) for build in builds] for _ in range(rounds)]
            medians = [tuple(map(median, zip(*of_build))) for of_build in zip(*costs)]
            cells = [f"{seconds:.4f} s, {mebibytes:.0f} MiB" for seconds, mebibytes in medians]
            ratios = (
                [f"{median(ours[0] / other[0] for ours, other in costs):.2f}x"] if baseline else []
            )
            rows.append([name, *cells, *ratios])
    print_table(["", "this build", *(["baseline", "time"] if baseline else [])], rows)
