"""`--steps optimizer` on a training script with planted regressions (30 minutes).

Each NAME.patch beside train.py in SLOWDIFF_TRAINING is one. For another project, give --repository
with a branch for each beside main, and --command. --only NAME chooses a plant, --unchanged N sets
the runs of unchanged code, and --noise noisy adds a bursty neighbour.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import time
from pathlib import Path

from harness import CACHE, ROOT, gated_json, git_in, print_table, scratch
from noise import condition

TRAINING = Path(os.environ.get("SLOWDIFF_TRAINING", ROOT.parent / "shared" / "training"))
PYTHON = Path(os.environ.get("SLOWDIFF_TORCH", CACHE / "conda" / "pytorch")) / "bin" / "python"
# torch.utils.benchmark needs the step as a statement, and so a script that is written for that.
PEER = """
from torch.utils.benchmark import Timer
import torch
setup = "from train import Trainer; t = Trainer()"
timer = Timer("t.step()", setup, num_threads=torch.get_num_threads())
print(timer.blocked_autorange(min_run_time=3).median)
"""


def make_repository(folder):
    git = git_in(folder)
    for script in TRAINING.glob("*.py"):
        shutil.copy(script, folder)
    git("init", "-q", "-b", "main")
    git("add", ".")
    git("commit", "-qm", "Train")
    for patch in sorted(TRAINING.glob("*.patch")):
        git("checkout", "-qb", patch.stem, "main")
        git("apply", patch)
        git("commit", "-qam", patch.stem)
    git("checkout", "-q", "main")


def peer(repository, plant, script):
    """Its ratio and its time, with no verdict and no cause."""
    git, start, medians = git_in(repository), time.monotonic(), []
    for branch in (plant, "main"):
        git("checkout", "-q", branch)
        argv = [PYTHON, "-W", "ignore", "-B", "-c", script]
        medians.append(float(subprocess.check_output(argv, cwd=repository).split()[-1]))
    return f"{medians[0] / medians[1]:.2f}x in {time.monotonic() - start:.0f} s"


def compare(repository, command, *sides):
    start = time.monotonic()
    diff, code = gated_json("ab", *sides, "--steps=optimizer", "--", *command, cwd=repository)
    return diff["cases"][0], code, time.monotonic() - start


def run(repository, options):
    command = [PYTHON, *shlex.split(options.command)]
    script = options.peer.read_text() if options.peer else PEER
    rows = []
    for plant in git_in(repository)("branch", "--format=%(refname:short)").split():
        if plant == "main" or plant not in (options.only or [plant]):
            continue
        case, _, seconds = compare(repository, command, "--git", f"main..{plant}")
        memory = case.get("metrics", {}).get("memory", {})
        for found in memory.get("findings", [])[:1] + case.get("findings", [])[:2]:
            print(f"{plant}: {found['kind']}: {found['message']}", flush=True)
        change = f"{case.get('ratio') or 0:.2f}x"
        rows.append([plant, case["verdict"], change, case.get("pairs"), f"{seconds:.0f} s"])
        rows[-1].append(peer(repository, plant, script))
    print_table(["plant", "verdict", "change", "pairs", "took", "torch.utils.benchmark"], rows)
    failures = 0
    for _ in range(options.unchanged):
        sides = ("--no-explain", "--base=env.SIDE=a", "--head=env.SIDE=b")
        case, code, seconds = compare(repository, command, *sides)
        failures += code != 0
        print(f"unchanged: {case['verdict']}, exit {code}, {seconds:.0f} s", flush=True)
        if code != 0:
            print(case, flush=True)
    print(f"unchanged code failed the gate in {failures} of {options.unchanged}")


def main(arguments):
    parser = argparse.ArgumentParser()
    parser.add_argument("--repository", type=Path)
    parser.add_argument("--command", default="train.py")
    parser.add_argument("--peer", type=Path, help="a script that prints the time of a step")
    parser.add_argument("--only", action="append")
    parser.add_argument("--unchanged", type=int, default=20)
    parser.add_argument("--noise", default="quiet")
    options = parser.parse_known_args(arguments)[0]
    if not PYTHON.exists() or not (options.repository or TRAINING.exists()):
        print(f"skipped: it needs {PYTHON}, which `./dev bench training` installs, and {TRAINING}")
        return
    with scratch() as folder, condition(options.noise):
        if not options.repository:
            make_repository(folder)
        run(options.repository or folder, options)
