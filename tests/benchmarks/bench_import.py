"""Diffing large Google Benchmark files beside its compare.py, and growth with the input's size.

--cases N sets the size of the files that both tools get; the default is 10,000.
"""

import argparse
import json
import random
import subprocess
import time

from harness import ROOT, SLOWDIFF, print_table, scratch

COMPARE_PY = ["/usr/bin/python3", "/usr/share/benchmark/compare.py"]


def install_peers():
    script = 'source "$0" && need_packages libbenchmark-tools python3-scipy time'
    subprocess.run(["bash", "-c", script, ROOT / "tools" / "setup.sh"], check=True)


def measure(folder, command, runs=3):
    """The least seconds of some runs, and the peak MiB, which GNU time keeps apart from ours."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        timed = ["/usr/bin/time", "--quiet", "--format=%M", "--output=peak", *command]
        result = subprocess.run(
            timed, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        times.append(time.perf_counter() - start)
        if result.returncode > 1 or b"Traceback" in result.stderr:
            raise RuntimeError(result.stderr.decode())
    return min(times), int((folder / "peak").read_text()) / 1024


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
    return path.name


def diff_cost(folder, cases, repetitions):
    files = [
        write_results(folder / name, cases, repetitions) for name in ("base.json", "head.json")
    ]
    return measure(folder, [SLOWDIFF, "diff", *files])


def history_cost(folder, runs):
    files = [write_results(folder / f"{run}.json", 20, 1) for run in range(runs)]
    return measure(folder, [SLOWDIFF, "history", *files])


def print_ratios(header, rows):
    def cells(name, small, large):
        figures = [f"{seconds:.3f} s, {mebibytes:.0f} MiB" for seconds, mebibytes in (small, large)]
        return [name, *figures, f"{large[0] / small[0]:.1f}x", f"{large[1] / small[1]:.1f}x"]

    print_table([*header, "time", "memory"], [cells(*row) for row in rows])


def main(arguments):
    parser = argparse.ArgumentParser()
    parser.add_argument("--cases", type=int, default=10_000)
    cases = parser.parse_known_args(arguments)[0].cases
    install_peers()
    with scratch() as folder:
        ours = diff_cost(folder, cases, 10)
        theirs = measure(folder, [*COMPARE_PY, "benchmarks", "base.json", "head.json"], runs=1)
        print_ratios(["diff", "slowdiff", "compare.py"], [(f"{cases} cases x 10", ours, theirs)])
        print()
        growth = [
            (f"cases, from {cases // 10}", diff_cost(folder, cases // 10, 10), ours),
            ("samples, from 1000 x 10 cases", *(diff_cost(folder, 10, n) for n in (1000, 10_000))),
            ("history, from 500 runs", *(history_cost(folder, runs) for runs in (500, 5000))),
        ]
        print_ratios(["ten times the", "before", "after"], growth)
