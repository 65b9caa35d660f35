import json
import sys

import pytest

QUICK = ("--budget", "50ms", "--no-explain")


def only_case(slowdiff, *args, **options):
    (case,) = slowdiff.json("run", *QUICK, *args, **options)["cases"]
    return case


def test_a_command_is_measured_in_several_processes(slowdiff):
    slowdiff("run", *QUICK, "-o", "r.json", "--", "sleep", "0.002")
    report = json.loads((slowdiff.folder / "r.json").read_text())
    assert (report["format"], report["version"], report["partial"]) == ("slowdiff.report", 1, False)
    (case,) = report["cases"]
    assert case["id"] == "sleep 0.002"
    assert case["seconds"]["median"] >= 0.002
    assert len(case["processes"]) >= 3
    for process in case["processes"]:
        assert process["first_call"] >= 0.002
        assert len(process["cpu_samples"]) == len(process["samples"])
    assert case["counters"]["page_faults"] > 0
    assert "library.libc" in report["environment"]


def test_the_quick_suite_verifies_every_built_in(slowdiff):
    cases = slowdiff.json("run", "--budget", "8ms", "--no-explain", "--device", "cpu")["cases"]
    assert {case["status"] for case in cases} == {"ok"}
    assert len({case["scenario"] for case in cases}) == 6


def test_peak_memory_is_the_commands_own(slowdiff):
    def peak(*command):
        return only_case(slowdiff, "--", *command)["processes"][0]["peak_memory_bytes"]

    assert peak("/bin/true") < 2 << 20
    assert peak("dd", "if=/dev/zero", "of=/dev/null", "bs=40M", "count=1") > 40 << 20


def test_hooks_folder_and_variables(slowdiff):
    scenario = {
        "name": "s",
        "command": "echo run-$WORD >> log",
        "cwd": "work",
        "env": {"WORD": "x"},
        "before": "echo before >> log",
        "before_each": "echo each >> log",
        "after": "echo after >> log",
    }
    log = slowdiff.write("sub/work/log", "")
    slowdiff("run", "--budget", "50ms", slowdiff.write("sub/s.json", scenario))
    first, *middle, last = log.read_text().split()
    assert (first, last) == ("before", "after")
    assert middle == ["each", "run-x"] * (len(middle) // 2)


def test_each_case_of_a_sweep_sees_its_own_set_up(slowdiff):
    scenario = {"name": "s", "params": {"n": [1, 2]}, "before": "echo {n} > data"}
    slowdiff("run", *QUICK, slowdiff.write("s.json", {**scenario, "command": "grep -q {n} data"}))


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("echo oops >&2; exit 7", "status 7"),
        ("echo oops >&2; kill -SEGV $$", "SIGSEGV"),
        ("echo oops >&2; sleep 100", "timed out"),
        ("yes oops >&2", "timed out"),
    ],
)
def test_a_failure_is_explained_and_the_rest_is_saved(slowdiff, command, reason):
    slowdiff.write("bad.json", {"name": "bad", "command": command, "timeout": "1s"})
    slowdiff.write("good.json", {"name": "good", "command": "cat"})
    slowdiff("run", *QUICK, "bad.json", "good.json", "-o", "r.json", exits=3)
    bad, good = json.loads((slowdiff.folder / "r.json").read_text())["cases"]
    assert (bad["status"], good["status"]) == ("failed", "ok")
    assert reason in bad["reason"]
    assert "oops" in bad["stderr_tail"]
    assert len(bad["stderr_tail"]) < 5000


def test_a_missing_program_is_named(slowdiff):
    slowdiff.write("mine", "true").chmod(0o755)
    assert "did you mean ./mine" in only_case(slowdiff, "--", "mine", exits=3)["reason"]
    assert only_case(slowdiff, "--", "./mine")["status"] == "ok"


def test_a_case_too_large_for_memory_is_skipped(slowdiff):
    case = only_case(slowdiff, "gesv", "--device=cpu", "--set=n=1000000", "--set=batch=1",
                     "--set=dtype=f64", "--set=method=lapack")  # fmt: skip
    assert case["status"] == "skipped"
    assert "memory" in case["reason"]


def test_secrets_stay_out_of_reports(slowdiff):
    scenario = {"name": "s", "command": "true", "env": {"DB_PASSWORD": "hunter2"}}
    variables = {"API_TOKEN": "hunter2", "OMP_NUM_THREADS": "3"}
    report = slowdiff.json(
        "run", slowdiff.write("s.json", scenario), "--budget=50ms", env=variables
    )
    assert "hunter2" not in json.dumps(report)
    assert report["environment"]["env.OMP_NUM_THREADS"] == "3"


def python_case(slowdiff, setup, stmt, **options):
    python = {"interpreter": sys.executable, "setup": setup, "stmt": stmt}
    return only_case(slowdiff, slowdiff.write("p.json", {"name": "p", "python": python}), **options)


def test_python_shares_names_with_its_set_up_and_records_its_build(slowdiff):
    slowdiff.write("mine.py", "__version__ = '4.2'")
    case = python_case(slowdiff, "import mine\nx = 0", "x += 1\nprint('50% done', x)")
    assert case["status"] == "ok"
    assert case["environment"]["python.version"] == sys.version.split()[0]
    assert case["environment"]["package.mine"] == "4.2"
    assert "package.pytest" in case["environment"]


def test_a_python_traceback_reaches_the_user(slowdiff):
    case = python_case(slowdiff, "def f():\n    return 1 / 0", "f()", exits=3)
    assert case["reason"] == "ZeroDivisionError: division by zero"
    assert "return 1 / 0" in case["stderr_tail"]
    assert "/python/" not in case["stderr_tail"]
    assert "SyntaxError" in python_case(slowdiff, "", "f(", exits=3)["reason"]


FAKE_TORCH = """
import time, types
pending = []
def synchronize():
    while pending:
        time.sleep(pending.pop())
cuda = types.SimpleNamespace(is_initialized=lambda: True, synchronize=synchronize)
"""


def test_python_waits_for_the_gpu(slowdiff):
    slowdiff.write("torch.py", FAKE_TORCH)
    case = python_case(slowdiff, "import torch", "torch.pending.append(0.003)")
    assert all(min(process["samples"]) >= 0.003 for process in case["processes"])
    assert case["processes"][0]["launch_samples"]


@pytest.mark.parametrize(
    ("args", "remedy"),
    [
        (["rnu"], '"run"'),
        (["run", "--bugdet", "1s"], "--budget"),
        (["run", "serialise"], "serialize"),
        (["run", "--format", "jsno"], '"json"'),
        (["run", "--budget"], "--budget needs a value"),
        (["run", "--budget", "soon"], "--budget"),
        (["run", "-o", "r.txt"], ".json"),
        (["run", "--"], "a command must follow"),
        (["diff", "a.json"], "two files"),
        (["diff", "a.json", "b.json", "--fail-on", "lsot"], '"lost"'),
        (["ab", "true"], "two commands"),
        (["bisect", "--", "true"], "--git"),
    ],
)
def test_bad_usage_names_the_remedy(slowdiff, args, remedy):
    assert remedy in slowdiff(*args, exits=2).stderr


def test_help_has_examples_and_fits_80_columns(slowdiff):
    general = slowdiff("--help").stdout
    listed = general.split("Commands:\n")[1].split("\n\n")[0].splitlines()
    names = [line.split()[0] for line in listed if line[2] != " "]
    for text in [general, *(slowdiff(name, "--help").stdout for name in names)]:
        assert "Examples:" in text
        assert max(map(len, text.splitlines())) <= 80
