"""False alarms, power and speed of `ab`, beside hyperfine and Google Benchmark (25 minutes).

--scale 0.1 runs a tenth of the trials; --only WORD runs the rows whose name holds it.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import time

from harness import print_table, scratch, slowdiff_json
from noise import CONDITIONS, PROGRAMS, SPIN, calibrate, condition, trials

FINE = ("--threshold", "1%", "--budget", "3s")


def timed(measure, *args):
    start = time.monotonic()
    return measure(*args), time.monotonic() - start


def ab(*args):
    return slowdiff_json("ab", "--no-explain", *args)["verdict"]


def hyperfine(base, head):
    """Slower if the ratio is beyond the ± that hyperfine prints beside it."""
    runs = ["-N", "--warmup", "3", "--runs", "290", "--style", "none"]
    with scratch() as folder:
        argv = ["hyperfine", *runs, "--export-json", folder / "h.json", base, head]
        subprocess.run(argv, check=True, capture_output=True)
        first, second = json.loads((folder / "h.json").read_text())["results"]
    ratio = second["mean"] / first["mean"]
    spread = ratio * math.hypot(*(side["stddev"] / side["mean"] for side in (first, second)))
    return "slower" if ratio - spread > 1 else "not slower"


def google_benchmark(base_steps, head_steps):
    """Slower by the rule of its compare.py: a two-sided Mann-Whitney U test at 5%."""

    def times(steps):
        argv = [PROGRAMS / "gate_peer", "--benchmark_filter=compute", "--benchmark_format=json"]
        argv += ["--benchmark_repetitions=20", "--benchmark_min_time=0.05"]
        output = subprocess.check_output(argv, env={**os.environ, "STEPS": str(steps)})
        rows = json.loads(output)["benchmarks"]
        return [row["real_time"] for row in rows if row["run_type"] == "iteration"]

    base, head = times(base_steps), times(head_steps)
    n = len(base)
    wins = sum(later > earlier for later in head for earlier in base)
    z = (wins - n * n / 2 - 0.5) / math.sqrt(n * n * (2 * n + 1) / 12)
    return "slower" if z > 1.96 else "not slower"


def rows_for(steps, suite):
    def spin(ratio=1.0, one_in=0):
        return f"{SPIN} {steps(ratio)} {one_in}"

    def twice(ratio):
        return spin(), spin(ratio)

    return [
        ("unchanged at 1%", "slowdiff", 300, ab, (*twice(1), *FINE)),
        ("unchanged", "hyperfine", 20, hyperfine, twice(1)),
        ("unchanged", "Google Benchmark", 20, google_benchmark, (steps(), steps())),
        ("+2% at 1%", "slowdiff", 60, ab, (*twice(1.02), *FINE)),
        ("+2%", "hyperfine", 20, hyperfine, twice(1.02)),
        ("+2%", "Google Benchmark", 20, google_benchmark, (steps(), steps(1.02))),
        ("+10%, defaults", "slowdiff", 40, ab, twice(1.10)),
        ("unchanged, defaults", "slowdiff", 40, ab, twice(1)),
        ("1 in 10 twice as long", "slowdiff", 20, ab, (spin(), spin(one_in=10))),
        ("50 unchanged cases", "slowdiff", 20, ab, (suite, "--head=side=b", "--budget=0.2s")),
    ]


def main(arguments):
    parser = argparse.ArgumentParser()
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--only", default="")
    options, _ = parser.parse_known_args(arguments)
    steps = calibrate(0.005)
    table = []
    with scratch() as folder:
        suite = folder / "suite.json"
        params = {"side": "a", "case": list(range(50))}
        command = [str(SPIN), str(steps())]
        suite.write_text(json.dumps({"name": "suite", "command": command, "params": params}))
        for name, tool, count, measure, args in rows_for(steps, suite):
            if options.only not in f"{name} {tool}":
                continue
            row = [name, tool]
            for noise in CONDITIONS:
                with condition(noise):
                    results = trials(
                        math.ceil(count * options.scale), lambda m=measure, a=args: timed(m, *a)
                    )
                verdicts = [verdict for verdict, _ in results]
                row.append(f"{verdicts.count('slower')}/{len(verdicts)}")
                row.append(verdicts.count("same") if tool == "slowdiff" else "")
                row.append(f"{statistics.median(seconds for _, seconds in results):.2f} s")
            print(*row, sep="  ", flush=True)
            table.append(row)
    print()
    columns = [title for noise in CONDITIONS for title in (f"{noise}: slower", "same", "median")]
    print_table(["5 ms command", "tool", *columns], table)
