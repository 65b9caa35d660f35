"""slowdiff measures what pytest-benchmark does, under any of its options."""

import json
import subprocess
import sys

import pytest
from suite_programs import QUICK, SUITES, compare, verdicts

PYTEST = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider"]
ONE_PROCESS = {"SLOWDIFF_PROCESSES": "1"}
CLOCK = """import os, pytest
now = 0.0
def spend(seconds):
    global now
    now += seconds
made_up = pytest.mark.benchmark(timer=lambda: now)
"""


@pytest.fixture(autouse=True)
def quick_starts(monkeypatch, tmp_path_factory):
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.getbasetemp() / "bytecode"))
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)


def run(slowdiff, *words, exits=0):
    options = ("--suite=auto", *QUICK, "--", *PYTEST, *words)
    report = slowdiff.json("run", *options, env=ONE_PROCESS, exits=exits)
    return {case["id"]: case for case in report["cases"]}


def test_the_benchmarks_and_their_times_are_those_of_its_own_run(slowdiff, monkeypatch):
    slowdiff.write("test_s.py", (SUITES / "pytest_awkward.py").read_text())
    slowdiff.write("pytest.ini", "[pytest]\naddopts = --benchmark-disable -x\nmarkers = slow")
    monkeypatch.setenv("PYTEST_ADDOPTS", "-m 'not slow' --benchmark-enable")
    words = ["-k", "not left_out", "--benchmark-max-time=0.05"]
    subprocess.run([*PYTEST, *words, "--benchmark-json=own.json"], cwd=slowdiff.folder, check=True)
    own = json.loads((slowdiff.folder / "own.json").read_text())["benchmarks"]
    times = {one["fullname"]: one["stats"]["median"] for one in own}
    assert len(times) == 13

    cases = run(slowdiff, *words)
    measured = {name: case for name, case in cases.items() if case["status"] == "ok"}
    ours = {name: case["seconds"]["median"] for name, case in measured.items()}
    assert ours == pytest.approx(times)
    assert all(case["own_clock"] for case in measured.values())
    assert {name: case["reason"] for name, case in cases.items() if name not in measured} == {
        "test_s.py::test_skipped": "no AVX",
        "test_s.py::test_unused": "it did not call benchmark",
        "test_s.py::test_raises_as_expected": "it is expected to fail",
    }


@pytest.mark.parametrize(
    ("setting", "words", "is_suite"),
    [
        ("benchmark_skip", ["--benchmark-only"], True),
        ("benchmark_disable", [], False),
    ],
)
def test_whether_benchmarks_are_on_is_pytest_benchmark_s_decision(
    slowdiff, setting, words, is_suite
):
    slowdiff.write("conftest.py", f"def pytest_configure(config): config.option.{setting} = True")
    slowdiff.write("test_s.py", "def test_f(benchmark): benchmark(int)")
    listed = slowdiff("list", "--suite=auto", "--", *PYTEST, *words).stdout
    assert (listed == "test_s.py::test_f\n") == is_suite


def test_an_id_holds_no_path_of_a_checkout_or_a_temporary_folder(slowdiff):
    source = """import pathlib, tempfile
here = pathlib.Path(__file__).parent
folders = [tempfile.TemporaryDirectory(), tempfile.TemporaryDirectory()]
paths = [here, here / "a.txt", here.parent / "data", *(f.name + "/b" for f in folders), object()]
@made_up
@pytest.mark.parametrize("path", [str(path) for path in paths])
def test_f(benchmark, path): benchmark(spend, 1e-3 * (3 if "new" in here.parts else 1))
"""
    for side in ("öld", "new"):
        slowdiff.write(f"{side}/bench/test_s.py", CLOCK + source)
        slowdiff.write(f"{side}/.git", "")
    lines = [f"cd {side}/bench && {' '.join(PYTEST)}" for side in ("öld", "new")]
    cases = slowdiff.json("ab", *lines, *QUICK, exits=1)["cases"]
    assert {case["id"].removeprefix("test_s.py::test_f"): case["verdict"] for case in cases} == {
        "[.]": "slower",
        "[a.txt]": "slower",
        "[../data]": "slower",
        "[/tmp/tmpXXXXXXXX/b]": "slower",
        "[/tmp/tmpXXXXXXXX/b] #2": "slower",
        "[<object object at 0xX>]": "slower",
    }
    assert not [case for case in cases if case.get("params")]


def test_a_pedantic_test_is_paired_by_its_rounds_and_its_own_clock_has_no_cause(slowdiff):
    source = """costs = [1e-3 * float(os.environ.get("FACTOR", 1)), 0.1]
@made_up
def test_f(benchmark): benchmark.pedantic(lambda: spend(costs.pop()), warmup_rounds=1)
"""
    slowdiff.write("test_s.py", CLOCK + source)
    # A probe's second run of it fails, which must not be waited out.
    cases = compare(slowdiff, PYTEST, "FACTOR=3", "--budget=0.2s", "--timeout=1h")
    assert verdicts(cases) == {"test_s.py::test_f": "slower"}
    (case,) = cases.values()
    assert case["ratio"] == pytest.approx(3)
    assert {finding["kind"] for finding in case["findings"]} == {"unexplained"}
    assert "waiting" not in json.dumps(case)


def test_a_suite_of_which_nothing_can_be_imported_names_the_missing_module(slowdiff):
    slowdiff.write("lib.py", "import _version")
    slowdiff.write("test_s.py", "import lib")
    (case,) = run(slowdiff, "-x", exits=3).values()
    assert (case["id"], case["status"]) == ("test_s.py", "failed")
    assert "No module named '_version'" in case["reason"]
    assert "lib.py:1" in case["stderr_tail"]


def test_a_fixture_that_is_not_pytest_benchmark_s_fails_by_name(slowdiff):
    slowdiff.write("test_s.py", "def test_f(benchmark): benchmark(int)")
    words = ("--suite=pytest", "--", *PYTEST, "-p", "no:benchmark")
    (case,) = slowdiff.json("run", *words, exits=3)["cases"]
    assert "pytest-benchmark is not loaded" in case["reason"]
