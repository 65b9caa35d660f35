"""slowdiff measures what `go test` does, under any of its flags."""

import subprocess

import pytest
from suite_programs import check_against_own_run, copy_suite, run_once

PATTERN = "Half/chosen|Names|(Given|Chatter)|Crash|Tagged|Sized"


@pytest.fixture(autouse=True)
def suite(slowdiff):
    copy_suite(slowdiff, "go_awkward", needs="go")


def check(slowdiff, command):
    output = subprocess.check_output(command, cwd=slowdiff.folder, text=True)
    return check_against_own_run(slowdiff, command, slowdiff.write("own.txt", output))


def test_the_benchmarks_and_their_times_are_those_of_its_own_run(slowdiff, monkeypatch):
    monkeypatch.setenv("UNSET", "1")
    flags = "GOFLAGS=-tags=tagged -ldflags=-X=example.com/odd/a.linked=2"
    command = ["env", "-u", "UNSET", flags, "go", "test", "-exec", "env BY_RUNNER=3", "-cpu=1"]
    command += ["-bench", PATTERN, "-benchtime=4x", "./..."]
    cases = check(slowdiff, command)
    assert len(cases) == 19
    assert cases["example.com/odd/a.BenchmarkNames/skipped"]["status"] == "skipped"


def test_coverage_several_cpu_counts_and_the_program_s_own_arguments(slowdiff):
    command = ["go", "test", "-coverprofile=cover.out", "-cpu=1,3", "-benchtime=2x"]
    command += ["-bench=Given/args|Names/n-", "./a", "-args", "-size", "5", "operand"]
    assert len(check(slowdiff, command)) == 4
    assert len((slowdiff.folder / "cover.out").read_text().splitlines()) > 1


def test_a_crash_spares_the_other_alternatives(slowdiff, monkeypatch):
    monkeypatch.setenv("CRASH", "1")
    monkeypatch.setenv("GOFLAGS", "-bench=None/x|Crash|Tagged")
    cases = run_once(slowdiff, ["go", "test", "-tags", "tagged", "-benchtime=2x", "./b"], exits=3)
    assert {name: case["status"] for name, case in cases.items()} == {
        "example.com/odd/b.BenchmarkCrash": "failed",
        "example.com/odd/b.BenchmarkTagged": "ok",
    }
