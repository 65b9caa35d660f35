"""`cargo bench` with several harnesses. The real criterion is in tests/harnesses."""

import re
import subprocess
import sys

import pytest
from suite_programs import check_against_own_run, copy_suite, run_once, times_of

BENCH = ["cargo", "bench", "--offline"]


@pytest.fixture(autouse=True)
def suite(slowdiff, monkeypatch):
    copy_suite(slowdiff, "cargo", needs="cargo")
    monkeypatch.delenv("CARGO_TARGET_DIR", raising=False)
    monkeypatch.setenv("RUSTC_BOOTSTRAP", "1")  # for #[bench]
    monkeypatch.setenv("PYTHON", sys.executable)


def test_no_bench_of_another_harness_is_dropped(slowdiff):
    runner = '[target."cfg(unix)"]\nrunner = ["env", "BY_RUNNER=a $b"]'
    slowdiff.write(".cargo/config.toml", runner)
    command = [*BENCH, "--no-fail-fast", "--features", "extra", "sum"]
    own = subprocess.run(command, cwd=slowdiff.folder, capture_output=True, text=True).stdout
    outcomes = {"bench": "ok", "FAILED": "failed", "ignored": "skipped"}
    expected = {name: outcomes[end] for name, end in re.findall(r"test (\w+) +\.\.\. (\w+)", own)}
    assert len(expected) == 3

    cases = run_once(slowdiff, command, exits=3)
    statuses = {name: case["status"] for name, case in cases.items()}
    assert statuses == {**expected, "own_main": "failed"}
    assert "out of range" in cases["sum_panics"]["reason"]
    assert "--bench NAME" in cases["own_main"]["reason"]
    stored = slowdiff.json("show", slowdiff.write("own.txt", own), exits=(0, 3))["cases"]
    assert {case["id"]: case["status"] for case in stored} == {"sum": "ok", "sum_panics": "failed"}

    printed = run_once(slowdiff, ["env", "PRINTS=1,234.5", *command, "--bench=own_main"])
    assert times_of(printed.values()) == pytest.approx({"printed": 1234.5e-9})


def test_criterion_s_ids_that_repeat_or_start_alike(slowdiff):
    command = [*BENCH, "--bench", "like_criterion", "--", "twice|own|dots| [ab]$"]
    subprocess.run(command, cwd=slowdiff.folder, check=True)
    assert len(check_against_own_run(slowdiff, command, "target/criterion")) == 6

    # These two share a folder.
    command[-1] = "[<>]"
    times = times_of(run_once(slowdiff, command).values())
    assert times == pytest.approx({"a<b": 5e-6, "a>b": 101e-6})
