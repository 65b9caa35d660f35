"""Builds the programs in suites/, and compares two sides of one."""

import fcntl
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from machine import need_probes

SUITES = Path(__file__).parent / "suites"
QUICK = ("--budget=0.2s", "--no-explain")


def built(tmp_path_factory, source, *flags, needs=None):
    """Once for all of pytest-xdist's workers."""
    if needs and not Path("/usr/include", needs).exists():
        pytest.skip(f"there is no {needs}")
    base = tmp_path_factory.getbasetemp()
    program = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / Path(source).stem
    with open(f"{program}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not program.exists():
            subprocess.run(
                ["c++", "-std=c++17", SUITES / source, "-o", program, *flags], check=True
            )
    return program


def copy_suite(slowdiff, name, needs):
    if not shutil.which(needs):
        pytest.skip(f"{needs} is not installed")
    shutil.copytree(SUITES / name, slowdiff.folder, dirs_exist_ok=True)


def compare(slowdiff, command, changes, *options, exits=(0, 1, 3, 4), **more):
    """The cases by id, with the variables in `changes` set for the head."""
    line = shlex.join(map(str, command))
    diff = slowdiff.json("ab", line, f"env {changes} {line}", *options, exits=exits, **more)
    return {case["id"]: case for case in diff["cases"]}


def verdicts(cases):
    return {name: case["verdict"] for name, case in cases.items()}


def first_cause(case):
    need_probes()
    return case["findings"][0]


def check_catch2(slowdiff, program):
    """Shared with the tests of version 3."""
    both = ["text, [both] ways/print", "text, [both] ways/short/parse"]
    assert slowdiff("list", "--suite=auto", "--", program, "[text]").stdout.splitlines() == both
    stored = slowdiff.folder / "stored.xml"
    subprocess.run([program, "[text]", "-r", "xml", "-o", stored], check=True)
    assert [case["id"] for case in slowdiff.json("show", stored)["cases"]] == both

    # The other benchmark of its test case takes far longer.
    arguments = (
        "--suite=catch2",
        "--filter=*parse",
        "--filter=unrel*",
        "--budget=1s",
        "--",
        program,
    )
    env = {"CRASH": "1", "SLOWDIFF_PROCESSES": "1"}
    crashed, case = slowdiff.json("run", *arguments, env=env, exits=3)["cases"]
    assert "SIGABRT" in crashed["reason"]
    need_probes()
    stacks = case["profile"]["stacks"]
    heaviest, *others = sorted(stacks, key=stacks.get, reverse=True)
    assert heaviest == "parse", stacks
    assert not [stack for stack in others if "Catch::" in stack]


def run_once(slowdiff, command, exits=0):
    """The cases by id, from one process of each."""
    arguments = ("--suite=auto", *QUICK, "--", *command)
    report = slowdiff.json("run", *arguments, env={"SLOWDIFF_PROCESSES": "1"}, exits=exits)
    return {case["id"]: case for case in report["cases"]}


def times_of(cases):
    return {case["id"]: case["seconds"]["median"] for case in cases if case["status"] == "ok"}


def check_against_own_run(slowdiff, command, results, exits=0):
    """For a suite that makes its times up. `results` are those of the command alone."""
    cases = run_once(slowdiff, command, exits)
    own = slowdiff.json("show", results)["cases"]
    assert times_of(cases.values()) == pytest.approx(times_of(own))
    return cases


def check_awkward_catch2(slowdiff, program, *specs):
    """Returns the ids. A test case that the command does not choose would abort the process."""
    command = ["env", "AWKWARD=1", program, *specs]
    flags = ("--benchmark-samples", "1", "--benchmark-no-analysis", "--benchmark-warmup-time", "1")
    stored = slowdiff.folder / "awkward.xml"
    subprocess.run([*command, *flags, "--order", "decl", "-r", "xml", "-o", stored], check=True)
    own = [case["id"] for case in slowdiff.json("show", stored)["cases"]]
    assert list(times_of(run_once(slowdiff, command).values())) == own
    return own
