"""A bare `ab` with its builds kept, and several heads beside separate comparisons (4 minutes).

--trials N sets how often each is repeated, and --noise noisy adds a bursty neighbour.
"""

import argparse
import json
import os
import time
from statistics import median

from harness import gated_json, git_in, print_table, scratch
from noise import SPIN, calibrate, condition

JOB = """#include <stdio.h>
#include <time.h>
int main(int count, char** words) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  fprintf(fopen(words[1], "a"), "%f\\n", now.tv_sec + now.tv_nsec / 1e9);
  volatile unsigned x = 1;
  for (long i = 0; i < 100000000; i++) x = x * 3 + 1;
}
"""


def timed(*arguments, **options):
    start = time.monotonic()
    diff, _ = gated_json("ab", *arguments, **options)
    return diff, start, time.monotonic() - start


def kept_builds(root, trials):
    folder, log = root / "job", root / "starts"
    folder.mkdir()
    (folder / "job.c").write_text(JOB)
    settings = {"build": "cc -O2 job.c -o job", "scenarios": [{"command": f"./job {log}"}]}
    (folder / "slowdiff.json").write_text(json.dumps(settings))
    git = git_in(folder)
    for words in (["init", "-qb", "main"], ["add", "."], ["commit", "-qm", "Job"]):
        git(*words)
    more = "  for (long j = 0; j < 30000000; j++) x = x * 5 + 2;\n}\n"
    (folder / "job.c").write_text(JOB[:-2] + more)
    options = {"cwd": folder, "env": os.environ | {"XDG_CACHE_HOME": str(root / "cache")}}
    timed(**options)
    waits, totals = [], []
    for _ in range(trials):
        log.unlink()
        diff, start, seconds = timed(**options)
        assert set(diff["builds"].values()) == {"kept"} and diff["verdict"] == "slower", diff
        waits.append(float(log.read_text().split()[0]) - start)
        totals.append(seconds)
    print(
        f"with its builds kept, a command of {1000 * diff['cases'][0]['base']:.0f} ms first runs "
        f"after {median(waits):.2f} s, and has its verdict and cause after {median(totals):.1f} s"
    )


def several_heads(trials):
    for label, seconds in (("5 ms", 0.005), ("20 ms", 0.02)):
        command = f"{SPIN} {calibrate(seconds)()}"
        totals = {"shared": [0, [], 0], "separate": [0, [], 0]}
        for _ in range(trials):
            for way, heads in [("shared", 4), *[("separate", 1)] * 4]:
                diff, _, took = timed("--no-explain", command, *[command] * heads)
                totals[way][0] += took
                totals[way][1] += [case["resolution"] for case in diff["cases"]]
                totals[way][2] += sum(c["verdict"] in ("slower", "faster") for c in diff["cases"])
        for way, (took, resolutions, alarms) in totals.items():
            share, resolution = took / totals["separate"][0], median(resolutions)
            yield label, way, f"{took / trials:.1f} s", f"{share:.0%}", f"{resolution:.1%}", alarms


def main(arguments):
    parser = argparse.ArgumentParser()
    parser.add_argument("--trials", type=int, default=5)
    parser.add_argument("--noise", default="quiet")
    options = parser.parse_known_args(arguments)[0]
    with scratch() as root, condition(options.noise):
        kept_builds(root, options.trials)
        heading = ["command", "five variants", "time", "of separate", "resolution", "false alarms"]
        print_table(heading, list(several_heads(options.trials)))
