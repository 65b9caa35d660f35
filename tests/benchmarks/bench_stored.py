"""False alarms and power of `diff` on stored runs of the quick suite (15 minutes).

--runs N sets the number of diffs; --keep DIR keeps the reports, and reuses those already there.
"""

import argparse
import json
import subprocess
from pathlib import Path

from harness import SLOWDIFF, gated_json, print_table, scratch, slowdiff_json
from noise import CONDITIONS, SPIN, calibrate, condition

BUILT_INS = ("serialize", "huge-tensor", "dataloader", "tcpstore", "gesv", "overhead")


def measure(path, *args):
    if not path.exists():
        argv = [SLOWDIFF, "run", "--no-project", "--no-explain", "-o", path, *map(str, args)]
        subprocess.run(argv, check=True, capture_output=True)


def view(report, folder, name, ratio=None):
    """The quick suite's cases, with one compute-bound case at `ratio` times its usual work."""
    whole = json.loads(report.read_text())
    cases = [case for case in whole["cases"] if case["scenario"] != "compute"]
    if ratio:
        slow, usual = (c for c in whole["cases"] if c["scenario"] == "compute")
        cases.append({**(usual if ratio == 1 else slow), "id": "compute", "params": {}})
    path = folder / name
    path.write_text(json.dumps({**whole, "cases": cases, "findings": []}))
    return path


def alone(report, ratio):
    """The path of the compute-bound case's own run, made beside `report`."""
    return report.with_suffix(f".{ratio}.json")


def score(pairs, folder):
    alarms = caught = caught_alone = 0
    for base, head in pairs:
        caught_alone += gated_json("diff", alone(base, 1), alone(head, 1.5))[1] != 0
        _, code = gated_json("diff", view(base, folder, "a.json"), view(head, folder, "b.json"))
        alarms += code != 0
        diff = slowdiff_json(
            "diff", view(base, folder, "a.json", 1), view(head, folder, "b.json", 1.5)
        )
        (compute,) = (c for c in diff["cases"] if c["id"] == "compute")
        caught += compute["verdict"] == "slower" or "unresolved" in compute
    return [f"{count}/{len(pairs)}" for count in (alarms, caught_alone, caught)]


def main(arguments):
    parser = argparse.ArgumentParser()
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--keep", type=Path)
    options, _ = parser.parse_known_args(arguments)
    steps = calibrate(0.005)
    with scratch() as folder:
        scenario = folder / "compute.json"
        compute = {"command": [str(SPIN), "{steps}"], "params": {"steps": [steps(1.5), steps()]}}
        scenario.write_text(json.dumps({"name": "compute", "budget": "0.3s", **compute}))
        kept = options.keep or folder
        kept.mkdir(exist_ok=True)
        reports = {n: [kept / f"{n}-{i}.json" for i in range(options.runs + 1)] for n in CONDITIONS}
        for noise, paths in reports.items():
            with condition(noise):
                for path in paths:
                    measure(path, *BUILT_INS, scenario)
                    for ratio in (1, 1.5):
                        measure(alone(path, ratio), "--budget", "1s", "--", SPIN, steps(ratio))

        quiet, noisy = reports["quiet"], reports["noisy"]
        sides = {
            "quiet, quiet": zip(quiet, quiet[1:]),
            "noisy, noisy": zip(noisy, noisy[1:]),
            "quiet, noisy": zip(quiet, noisy[1:]),
            "noisy, quiet": zip(noisy, quiet[1:]),
        }
        rows = [[name, *score(list(pairs), folder)] for name, pairs in sides.items()]
    print_table(["base, head", "unchanged suite fails", "1.5x caught: alone", "in the suite"], rows)
