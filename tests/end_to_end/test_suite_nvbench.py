"""Live suites of nvbench, on suites/nvbench.py, whose times are made up."""

import os
import subprocess
import sys

import pytest
from suite_programs import QUICK, SUITES, compare

NVBENCH = [sys.executable, "-S", SUITES / "nvbench.py"]
STATE = "copy | Device=0 T=F64 Elements=2^20"
ONE_PROCESS = {"SLOWDIFF_PROCESSES": "1"}


def run(slowdiff, *words, env, **options):
    arguments = ("run", "--suite=nvbench", *QUICK, "--", *NVBENCH, *words)
    return slowdiff.json(*arguments, env=env | ONE_PROCESS, **options)["cases"]


def times(cases):
    return {case["id"]: pytest.approx(case["seconds"]["median"]) for case in cases}


@pytest.mark.parametrize(
    ("words", "devices"),
    [
        ("", 1),
        ("-d 1 -b 3 -b on_cpu -b twin --min-samples 2 -b 6 -b copy -a T=F64 -d [0,1]", 2),
        ("-b risky -b risky --min-samples 3 -b 2d_conv", 1),
    ],
    ids=["whole", "chosen", "repeated"],
)
def test_our_states_are_those_of_nvbench_s_own_run(slowdiff, words, devices):
    """In this suite, a state's time tells its benchmark, device, values and options."""
    env = {"AWKWARD": "1", "DEVICES": str(devices)}
    own_run = [*NVBENCH, "--json", "own.json", *words.split()]
    subprocess.run(own_run, env=os.environ | env, cwd=slowdiff.folder, check=True)
    own = slowdiff.json("show", "own.json")["cases"]
    ours = run(slowdiff, *words.split(), env=env)
    assert [case["id"] for case in ours] == [case["id"] for case in own]
    assert times(ours) == times(own)
    for case in ours:
        assert ("Device" in case.get("params", {})) != case["id"].startswith("on_cpu")


def test_a_crash_of_one_benchmark_fails_those_of_its_name_alone(slowdiff):
    cases = run(slowdiff, env={"AWKWARD": "1", "FATE": "crash", "FATED": "6"}, exits=3)
    assert [case["id"] for case in cases if case["status"] != "ok"] == ["twin"]


@pytest.mark.parametrize(
    ("env", "is_retried"),
    [({}, False), ({"OLD": "1"}, False), ({"OWN_THRESHOLD": "75"}, True)],
    ids=["option", "no such option", "overridden"],
)
def test_a_throttled_trial_does_not_cost_a_state_its_time(slowdiff, env, is_retried):
    options = ("--suite=nvbench", "--budget=0.05s", "--no-explain", f"--filter={STATE}")
    case = compare(slowdiff, NVBENCH, "FACTOR=2", *options, env=env | {"THROTTLED": "0.4"})[STATE]
    assert (case["verdict"], case["head"]) == ("slower", pytest.approx(2e-3))
    assert (" 0.5000" in (slowdiff.folder / "states").read_text()) == is_retried


@pytest.mark.parametrize(
    ("env", "words"),
    [({"OWN_THRESHOLD": "75", "THROTTLED": "99"}, "let it cool"), ({"FATE": "return"}, "exec()")],
)
def test_a_state_that_never_gets_a_time_fails(slowdiff, env, words):
    (case,) = run(slowdiff, "-b", "risky", env=env, exits=3)
    assert (case["status"], words in case["reason"]) == ("failed", True)
