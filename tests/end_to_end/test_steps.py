"""--steps, on programs that sleep for far longer than a machine's noise."""

import shutil
import sys
from pathlib import Path

import pytest

QUICK = ("--budget", "1s", "--no-explain")
JOB = """
import os, sys, time
time.sleep(0.1)
for number in range(int(os.environ.get("STEPS", 1000))):
    late = number >= int(os.environ.get("ONSET", 0))
    time.sleep(float(os.environ.get("SECONDS_LATE", 0.004)) if late else 0.004)
    print("loading\\nstep", number)
"""


def ab(slowdiff, *args, job=JOB, steps="line:^step", **options):
    slowdiff.write("job.py", job)
    diff = slowdiff.json("ab", "--steps", steps, *args, "--", sys.executable, "job.py", **options)
    return diff["cases"][0]


def run(slowdiff, steps, *command, **options):
    env = {"SLOWDIFF_PROCESSES": "1", **options.pop("env", {})}
    report = slowdiff.json("run", *QUICK, "--steps", steps, "--", *command, env=env, **options)
    return report["cases"][0]


def test_steps_that_sleep_are_timed_whole_though_the_sides_are_held(slowdiff):
    case = ab(slowdiff, *QUICK, "--head=env.SECONDS_LATE=0.02", exits=1)
    assert case["base"] > 0.0035
    assert case["head"] > 0.015
    assert any("start-up takes" in note for note in case["notes"])


def test_a_late_slowdown_fails_the_gate_with_its_step(slowdiff):
    settings = ("--set=env.ONSET=150", "--set=env.STEPS=220", "--head=env.SECONDS_LATE=0.03")
    case = ab(slowdiff, "--no-explain", "--threshold=50%", *settings, exits=1)
    assert case["findings"][0]["kind"] == "onset"
    assert 140 <= case["findings"][0]["evidence"]["step"] <= 160
    assert len(case["head_course"]["steps"]) == len(case["base_course"]["seconds"])


def test_run_and_diff_give_the_onset(slowdiff):
    slowdiff.write("job.py", JOB)
    for name, seconds in (("base.json", "0.004"), ("head.json", "0.03")):
        env = {"STEPS": "100", "ONSET": "70", "SECONDS_LATE": seconds, "SLOWDIFF_PROCESSES": "1"}
        command = (sys.executable, "job.py")
        slowdiff("run", "--no-explain", "--steps=line:^step", "-o", name, "--", *command, env=env)
    assert "onset" in [
        finding["kind"] for finding in slowdiff.json("show", "head.json")["findings"]
    ]
    (case,) = slowdiff.json("diff", "base.json", "head.json", exits=(1, 4))["cases"]
    assert 65 <= case["findings"][0]["evidence"]["step"] <= 75


def test_sides_that_need_one_lock_run_one_after_the_other(slowdiff):
    job = "import fcntl; f = open('lock', 'w'); fcntl.flock(f, fcntl.LOCK_EX | fcntl.LOCK_NB)" + JOB
    case = ab(slowdiff, *QUICK, "--head=env.SECONDS_LATE=0.02", job=job, exits=1)
    assert any("one after the other" in note for note in case["notes"])


def test_a_job_of_few_steps_is_compared_too(slowdiff):
    case = ab(slowdiff, *QUICK, "--set=env.STEPS=4", "--head=env.SECONDS_LATE=0.04", exits=1)
    assert case["ratio"] > 2


def test_a_head_that_crashes_fails_with_its_error(slowdiff):
    job = JOB + "    if number == 8 and 'CRASH' in os.environ: raise ValueError('bad batch')"
    case = ab(slowdiff, *QUICK, "--head=env.CRASH=1", job=job, exits=3)
    assert "the head failed" in case["reason"]
    assert "bad batch" in case["reason"]


def test_a_program_gets_sigterm(slowdiff):
    slowdiff.write(
        "job.py", "import signal; signal.signal(15, lambda *_: open('saved', 'w') and exit())" + JOB
    )
    run(slowdiff, "line:^step", sys.executable, "job.py")
    assert (slowdiff.folder / "saved").exists()


@pytest.mark.parametrize(
    "line", [r"printf 'step\n'", r"printf '\033[1mstep\033[0m\r' >&2", "echo step | sed s/x/y/"]
)
def test_lines_as_programs_print_them(slowdiff, line):
    case = run(slowdiff, "line:^step$", "sh", "-c", f"while :; do sleep 0.02; {line}; done")
    assert case["steps"] == "line:^step$"
    assert case["seconds"]["median"] > 0.015


@pytest.mark.parametrize(
    ("steps", "script", "words"),
    [
        ("line:^step", "echo other", "no line that matches ^step"),
        ("line:^step", "yes step | head -50 | sort | cat", "all at once"),
        ("optimizer", "true", "no optimizer had stepped"),
    ],
)
def test_a_program_without_steps_fails(slowdiff, steps, script, words):
    assert words in run(slowdiff, steps, "sh", "-c", script, exits=3)["reason"]


def test_a_step_ends_with_its_nvtx_range_and_not_with_those_inside(slowdiff):
    program = slowdiff.path.parent / "tests" / "nvtx_program"
    if not program.exists():
        pytest.skip("built without NVTX's headers")
    assert run(slowdiff, "nvtx:frame", program, "frames")["seconds"]["median"] > 0.018
    assert (
        "no NVTX range named fram"
        in run(slowdiff, "nvtx:fram", program, "frames", exits=3)["reason"]
    )


def test_a_crash_inside_a_pipeline_fails(slowdiff):
    steps = "for i in 1 2 3 4 5 6; do sleep 0.02; echo step; done; kill -SEGV $$"
    case = run(slowdiff, "line:^step", "sh", "-c", f"sh -c '{steps}' | cat", exits=3)
    assert "SIGSEGV" in case["reason"]


def test_one_of_two_optimizers_counts_and_the_users_sitecustomize_runs(slowdiff):
    shutil.copytree(
        Path(__file__).parent / "programs" / "small_torch" / "torch", slowdiff.folder / "torch"
    )
    slowdiff.write("own/sitecustomize.py", "import os; os.environ['CUSTOMISED'] = '1'")
    job = """
import os, time, torch
assert os.environ["CUSTOMISED"]
first, second = torch.optim.Optimizer(), torch.optim.Optimizer()
while True:
    time.sleep(0.01); first.step(); time.sleep(0.01); second.step()
"""
    case = run(slowdiff, "optimizer", sys.executable, "-c", job, env={"PYTHONPATH": "own"})
    assert case["seconds"]["median"] > 0.018


def test_steps_are_not_compared_with_whole_runs(slowdiff):
    for name, steps in (("base.json", {}), ("head.json", {"steps": "optimizer"})):
        case = {"id": "a", "processes": [{"samples": [0.1 if steps else 9]}] * 5, **steps}
        slowdiff.write(name, {"format": "slowdiff.report", "version": 1, "cases": [case]})
    assert "--steps" in slowdiff("diff", "base.json", "head.json", exits=4).stdout


def test_wrong_use_is_refused(slowdiff):
    def error(*args):
        return slowdiff("run", *args, exits=2).stderr

    assert "optimizer, line:" in error("--steps=lines", "--", "true")
    assert "no regular expression" in error("--steps=line:(", "--", "true")
    assert "needs a command" in error("--steps=optimizer", "overhead")
    assert "leave out the steps" in error("--steps=optimizer", "--suite=go", "--", "true")
    slowdiff.write("s.json", {"kernel": "overhead", "steps": "optimizer"})
    assert 's.json:1: "steps"' in error("s.json")


def test_a_program_that_is_ended_leaves_no_folder_of_multiprocessing(slowdiff, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("t")
    script = slowdiff.write(
        "serve.py",
        "import time\nfrom multiprocessing.connection import Listener\nlistener = Listener()\n"
        "while True:\n    print('step')\n    time.sleep(0.01)\n",
    )
    steps = ("--steps=line:step", "--budget=0.2s", "--no-explain")
    slowdiff("run", *steps, "--", sys.executable, script, env={"TMPDIR": str(scratch)})
    assert not list(scratch.iterdir())
