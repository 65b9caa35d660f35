"""Diffing large Google Benchmark files beside its compare.py, and growth with the input's size.

--cases N sets the size of the files that both tools get; the default is 10,000.
--scaling leaves out compare.py, which takes minutes at that size; --peer runs only that.
"""

import argparse
import json
import random
import subprocess

from costs import print_ratios, side_by_side
from harness import ROOT, SLOWDIFF, scratch

COMPARE_PY = ["/usr/bin/python3", "/usr/share/benchmark/compare.py"]


def install_peers():
    script = 'source "$0" && need_packages libbenchmark-tools python3-scipy'
    subprocess.run(["bash", "-c", script, ROOT / "tools" / "setup.sh"], check=True)


def write_results(path, cases, repetitions):
    noise = random.Random(path.name)
    with open(path, "w") as file:
        file.write('{\n"context": {"num_cpus": 2},\n"benchmarks": [\n')
        for index in range(cases * repetitions):
            family, size = divmod(index // repetitions, 10)
            name, nanoseconds = f"BM_{family}/{8 << size}", (80 << size) * noise.gauss(1, 0.02)
            row = {
                "name": name,
                "family_index": family,
                "per_family_instance_index": size,
                "run_name": name,
                "run_type": "iteration",
                "repetitions": repetitions,
                "repetition_index": index % repetitions,
                "threads": 1,
                "iterations": 100000,
                "real_time": nanoseconds,
                "cpu_time": nanoseconds * 0.99,
                "time_unit": "ns",
            }
            file.write((",\n" if index else "") + json.dumps(row, indent=6))
        file.write("\n]\n}\n")
    return path


def diff_command(folder, cases, repetitions):
    names = (f"{side}-{cases}x{repetitions}.json" for side in ("base", "head"))
    return [SLOWDIFF, "diff", *(write_results(folder / name, cases, repetitions) for name in names)]


def history_command(folder, runs):
    files = (write_results(folder / f"{run}.json", 20, 1) for run in range(runs))
    return [SLOWDIFF, "history", *files]


def beside_peer(folder, cases):
    install_peers()
    ours = diff_command(folder, cases, 10)
    cells = side_by_side(ours, [*COMPARE_PY, "benchmarks", *ours[-2:]], rounds=1)
    print_ratios(["diff", "slowdiff", "compare.py"], [[f"{cases} cases x 10", *cells]])


def scaling(folder):
    commands = {
        "cases, from 1000": [diff_command(folder, cases, 10) for cases in (1000, 10_000)],
        "samples, from 1000 x 10 cases": [diff_command(folder, 10, n) for n in (1000, 10_000)],
        "history, from 500 runs": [history_command(folder, runs) for runs in (500, 5000)],
    }
    rows = [[name, *side_by_side(*pair)] for name, pair in commands.items()]
    print_ratios(["ten times the", "before", "after"], rows)


def main(arguments):
    parser = argparse.ArgumentParser()
    parser.add_argument("--cases", type=int, default=10_000)
    cases = parser.parse_known_args(arguments)[0].cases
    with scratch() as folder:
        if "--scaling" not in arguments:
            beside_peer(folder, cases)
        if "--peer" not in arguments:
            scaling(folder)
