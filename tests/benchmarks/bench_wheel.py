"""The times that the wheel reports, beside the build's. Run `./dev wheel` first."""

import json
import statistics
import subprocess
import sys

from harness import BUILD, SLOWDIFF, print_table, scratch

ROUNDS = 15
CASES = (["--", "/bin/true"], ["gesv", "--set", "method=batched", "--set", "device=cpu"])


def medians(program, arguments):
    command = [program, "run", "--format", "json", "--no-explain", "--budget", "0.2s", *arguments]
    cases = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))["cases"]
    return {case["id"]: case["seconds"]["median"] for case in cases if case["status"] == "ok"}


def main(arguments):
    wheels = sorted(BUILD.glob("slowdiff-*.whl"))
    if not wheels:
        print("skipped: there is no wheel")
        return
    with scratch() as folder:
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "-q", wheels[-1]], check=True)
        ratios = {}
        for words in CASES:
            for _ in range(ROUNDS):
                built, wheel = medians(SLOWDIFF, words), medians(folder / "bin/slowdiff", words)
                for case, seconds in built.items():
                    ratios.setdefault(case, []).append(wheel[case] / seconds)
    rows = [(case, f"{statistics.median(each):.2f}×") for case, each in ratios.items()]
    print_table(("case", "wheel / build"), rows)
