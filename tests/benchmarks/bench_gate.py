"""False alarms, power and speed of `ab`, beside hyperfine and Google Benchmark (45 minutes).

--scale 0.1 runs a tenth of the trials; --only WORD runs the rows whose name holds it;
--noise quiet or --noise noisy runs that condition alone.
"""

import argparse
import json
import math
import os
import random
import statistics
import subprocess
import time

from harness import gated_json, print_table, scratch, slowdiff_json
from noise import CONDITIONS, PROGRAMS, SPIN, calibrate, condition, trials

FINE = ("--threshold", "1%", "--budget", "3s")


def timed(measure, *args):
    start = time.monotonic()
    return measure(*args), time.monotonic() - start


def ab(*args):
    diff, code = gated_json("ab", "--no-explain", *args)
    return diff["verdict"] if code <= 1 else "fails otherwise"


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


def gzip_of_100_ms(folder):
    """The command that packs as much seeded text as takes about 100 ms."""
    text = folder / "text"
    chosen = random.Random(1)
    words = [chosen.randbytes(4).hex() for _ in range(5000)]
    whole = " ".join(chosen.choices(words, k=1_000_000))
    text.write_text(whole)
    command = f"gzip -c {text}"
    (case,) = slowdiff_json("run", "--budget=1s", "--no-explain", "--", *command.split())["cases"]
    text.write_text(whole[: round(len(whole) * 0.1 / case["seconds"]["median"])])
    return command


def rows_for(steps, suite, gzip):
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
        ("unchanged gzip of 100 ms", "slowdiff", 100, ab, (gzip, gzip)),
        ("50 unchanged cases", "slowdiff", 20, ab, (suite, "--head=side=b", "--budget=0.2s")),
    ]


def main(arguments):
    parser = argparse.ArgumentParser()
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--only", default="")
    parser.add_argument("--noise", choices=CONDITIONS)
    options, _ = parser.parse_known_args(arguments)
    noises = [options.noise] if options.noise else CONDITIONS
    steps = calibrate(0.005)
    table = []
    with scratch() as folder:
        suite = folder / "suite.json"
        params = {"side": "a", "case": list(range(50))}
        command = [str(SPIN), str(steps())]
        suite.write_text(json.dumps({"name": "suite", "command": command, "params": params}))
        for name, tool, count, measure, args in rows_for(steps, suite, gzip_of_100_ms(folder)):
            if options.only not in f"{name} {tool}":
                continue
            row = [name, tool]
            for noise in noises:
                with condition(noise):
                    results = trials(
                        math.ceil(count * options.scale), lambda m=measure, a=args: timed(m, *a)
                    )
                verdicts = [verdict for verdict, _ in results]
                row.append(f"{verdicts.count('slower')}/{len(verdicts)}")
                for verdict in ("fails otherwise", "same"):
                    row.append(verdicts.count(verdict) if tool == "slowdiff" else "")
                row.append(f"{statistics.median(seconds for _, seconds in results):.2f} s")
            print(*row, sep="  ", flush=True)
            table.append(row)
    print()
    titles = ("fails otherwise", "same", "median")
    columns = [title for noise in noises for title in (f"{noise}: slower", *titles)]
    print_table(["5 ms command", "tool", *columns], table)
