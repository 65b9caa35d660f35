"""Live suites of pytest-benchmark."""

import collections
import shutil
import sys

import pytest
from suite_programs import QUICK, SUITES, compare, verdicts

PYTEST = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider"]
PLAIN, SPECIAL = "test_s.py::test_encode[plain]", "test_s.py::test_encode[a|b [$x] 'q' 5%]"
UNRELIABLE = "test_s.py::test_unreliable"


@pytest.fixture(autouse=True)
def suite(slowdiff, monkeypatch):
    shutil.copy(SUITES / "pytest_suite.py", slowdiff.folder / "test_s.py")
    # pytest-benchmark measures nothing where it sees the variables of pytest-xdist.
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)
    # Each start is then half as long.
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(slowdiff.folder / "bytecode"))
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)


def test_each_test_gets_a_verdict_and_they_share_processes(slowdiff):
    command = [*PYTEST, "-n", "2", "-k", "not real_work"]
    cases = compare(slowdiff, command, "FACTOR=1.3 PEDANTIC=0.5 FATE=wrong PYTHONPATH=x", *QUICK)
    assert verdicts(cases) == {
        PLAIN: "same",
        SPECIAL: "slower",
        UNRELIABLE: "failed",
        "test_s.py::test_pedantic": "faster",
        "test_s.py::test_always_skipped": "skipped",
    }
    assert (cases[SPECIAL]["base"], cases[SPECIAL]["head"]) == pytest.approx((1e-3, 1.3e-3))
    assert "0.001 is wrong" in cases[UNRELIABLE]["reason"]
    by_process = collections.defaultdict(list)
    for line in (slowdiff.folder / "events").read_text().splitlines():
        by_process[line.split()[0]].append(line.split()[1])
    assert len(by_process) == 2 * cases[PLAIN]["pairs"]
    assert set(map(tuple, by_process.values())) == {("set-up", "plain", "a|b", "tear-down")}


@pytest.mark.parametrize(
    ("fate", "status", "reason"),
    [
        ("crash", "failed", "SIGABRT"),
        ("hang", "failed", "timed out"),
        ("raise", "failed", "ZeroDivisionError"),
        ("skip", "skipped", "no AVX"),
    ],
)
def test_one_that_ends_spares_those_after_it(slowdiff, fate, status, reason):
    command = [*PYTEST, "-k", "unreliable or pedantic"]
    options = ("--suite=pytest", "--timeout=8s", *QUICK)
    env = {"FATE": fate, "SLOWDIFF_PROCESSES": "1"}
    ended, after = slowdiff.json("run", *options, "--", *command, env=env, exits=(0, 3))["cases"]
    assert (ended["status"], after["status"]) == (status, "ok")
    assert reason in ended["reason"]
    assert after["seconds"]["median"] == pytest.approx(1e-3)


def test_a_crash_on_one_side_spares_the_others(slowdiff):
    cases = compare(slowdiff, [*PYTEST, "-k", "unreliable or pedantic"], "FATE=crash", *QUICK)
    assert verdicts(cases) == {UNRELIABLE: "failed", "test_s.py::test_pedantic": "same"}


def test_stacks_hold_nothing_of_pytest(slowdiff):
    arguments = ("--suite=pytest", "--budget=0.5s", "--", *PYTEST, "-k", "real_work")
    (case,) = slowdiff.json("run", *arguments, env={"SLOWDIFF_PROCESSES": "1"})["cases"]
    assert list(case["profile"]["python_stacks"]) == ["count_up (test_s.py)"]


def test_ids_are_those_of_its_own_file(slowdiff):
    source = """import pytest\n@pytest.mark.parametrize("n", [1, "a b"])\n"""
    slowdiff.write("test_s.py", source + "def test_f(benchmark, n): benchmark(str, n)")
    command = [*PYTEST, "--benchmark-max-time=0.01"]
    written = ["--benchmark-json", "{results}"]
    live = slowdiff.json("list", "--suite=auto", "--", *command)["cases"]
    assert live == slowdiff.json("list", "--suite=results", "--", *command, *written)["cases"]
    assert [case["id"] for case in live] == ["test_s.py::test_f[1]", "test_s.py::test_f[a b]"]


def test_a_module_that_cannot_be_imported_is_told(slowdiff):
    slowdiff.write("test_broken.py", "import no_such_module")
    result = slowdiff("list", "--suite=pytest", "--", *PYTEST, exits=3)
    assert PLAIN in result.stdout
    assert "test_broken.py: ModuleNotFoundError" in result.stderr


@pytest.mark.parametrize("words", [["-k", "no_benchmark"], ["--benchmark-disable"]])
def test_a_run_that_times_nothing_is_a_plain_command(slowdiff, words):
    (case,) = slowdiff.json("list", "--suite=auto", "--", *PYTEST, *words)["cases"]
    assert "-m pytest" in case["id"]
