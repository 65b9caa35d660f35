"""Is the first finding right? Planted causes, unchanged pairs, the built-ins and PyTorch.

Flags: --only=GLOB chooses rows by name, and --show prints every finding. PyTorch is taken from
the interpreter that SLOWDIFF_TORCH_PYTHON names.
"""

import fnmatch
import os
import sys
import time

from harness import ROOT, print_table, scratch, slowdiff_json

sys.path.append(str(ROOT / "tests" / "corpus"))
import planted

# Each is a scenario, the arguments of `ab`, the kinds that are right, and words of which the
# message must hold one.
STORIES = [
    ("serialize", "--set device=cpu --set bytes=1MB --set object=string "
     "--base method=bulk --head method=per_element", "hot_function", "element"),
    ("dataloader", "--set device=cpu --set workers=1 --set tensors=64 "
     "--base transport=shared_ring --head transport=fd_per_tensor", "syscalls waiting",
     "sendmsg recvmsg"),
    ("tcpstore", "--set op=set --base send=buffered --head send=per_field", "syscalls", "sendto"),
    ("gesv", "--set device=cpu --set n=600 --set batch=1 --set dtype=f32 --set method=lapack "
     "--head env.OPENBLAS_CORETYPE=Prescott", "environment", "OPENBLAS_CORETYPE"),
]  # fmt: skip


def torch_story():
    python = os.environ.get("SLOWDIFF_TORCH_PYTHON")
    if not python:
        print("skipped PyTorch: set SLOWDIFF_TORCH_PYTHON to an interpreter that has it")
        return []
    scenario = ROOT / "examples" / "pytorch" / "dataloader.json"
    flags = f"--set python={python} --base workers=0 --head workers=1"
    return [(scenario, flags, "syscalls waiting", "sendmsg recvmsg")]


class Scorer:
    def __init__(self, flags):
        self.only = next((f[len("--only=") :] for f in flags if f.startswith("--only=")), "*")
        self.shows = "--show" in flags

    def wants(self, name):
        return fnmatch.fnmatch(name, self.only)

    def compare(self, name, *arguments):
        start = time.monotonic()
        case = slowdiff_json("ab", *arguments)["cases"][0]
        if self.shows:
            print(f"{name}: {case['verdict']} {case.get('ratio', 0):.2f}", end=" ")
            print(f"in {time.monotonic() - start:.1f} s", *case.get("notes", []), sep="\n    ")
            for finding in case["findings"]:
                print(f"  {finding['kind']}: {finding['message']}", flush=True)
        return case

    def cause(self, name, arguments, kinds, words):
        case = self.compare(name, *arguments)
        first = (case["findings"] or [{"kind": "none", "message": ""}])[0]
        named = any(word in first["message"] for word in words)
        right = case["verdict"] == "slower" and first["kind"] in kinds and named
        return [name, case["verdict"], first["kind"], "right" if right else "WRONG"]

    def unchanged(self, name, arguments):
        case = self.compare(name, *arguments, "--budget", "2s")
        right = case["verdict"] != "slower" and not case["findings"]
        return [name, case["verdict"], len(case["findings"]), "right" if right else "WRONG"]


def report(title, third_column, rows):
    if rows:
        print_table([title, "verdict", third_column, ""], rows)
        print(f"{sum(row[-1] == 'right' for row in rows)} of {len(rows)} right\n")


def main(flags):
    scorer = Scorer(flags)
    causes, unchanged = [], []
    with scratch() as folder:
        for program in planted.programs():
            if scorer.wants(name := f"planted/{program.name}"):
                pair = program.pair(folder)
                causes.append(scorer.cause(name, pair, [program.kind], [program.word]))
            if scorer.wants(name := f"unchanged/{program.name}"):
                unchanged.append(scorer.unchanged(name, program.pair(folder, base_is_slow=True)))
    report("planted cause", "first finding", causes)
    report("unchanged pair", "findings", unchanged)
    stories = [
        scorer.cause(name, [scenario, *arguments.split()], kinds.split(), words.split())
        for scenario, arguments, kinds, words in STORIES + torch_story()
        if scorer.wants(name := f"story/{getattr(scenario, 'name', scenario)}")
    ]
    report("story", "first finding", stories)
