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
# finding's source or subject must hold one.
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


def function_of(found):
    return found.get("source", {}).get("function", "-")


def subject_of(found):
    """The system calls, or the keys of the environment, that its evidence blames."""
    evidence = found.get("evidence", {})
    calls = [call["name"] for call in evidence.get("calls", [])]
    names = [evidence.get("syscall", ""), *evidence.get("syscalls", []), *evidence.get("keys", [])]
    return " ".join(names + calls)


def is_planted(program):
    return lambda found: (
        found["kind"] == program.kind
        and function_of(found) == program.function
        and program.subject in subject_of(found)
    )


def is_told(kinds, words):
    return lambda found: (
        found["kind"] in kinds.split()
        and any(word in f"{function_of(found)} {subject_of(found)}" for word in words.split())
    )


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
                print(
                    f"  {finding['kind']}: {finding['message']} [{function_of(finding)}]",
                    flush=True,
                )
        return case

    def cause(self, name, arguments, is_right):
        case = self.compare(name, *arguments)
        first = (case["findings"] or [{"kind": "none"}])[0]
        right = case["verdict"] == "slower" and is_right(first)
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
                causes.append(scorer.cause(name, pair, is_planted(program)))
            if scorer.wants(name := f"unchanged/{program.name}"):
                unchanged.append(scorer.unchanged(name, program.pair(folder, base_is_slow=True)))
    report("planted cause", "first finding", causes)
    report("unchanged pair", "findings", unchanged)
    stories = [
        scorer.cause(name, [scenario, *arguments.split()], is_told(kinds, words))
        for scenario, arguments, kinds, words in STORIES + torch_story()
        if scorer.wants(name := f"story/{getattr(scenario, 'name', scenario)}")
    ]
    report("story", "first finding", stories)
