"""Live suites of Go, Catch2, nvbench and `results`. Those of criterion are in tests/harnesses."""

# ruff: noqa: F811  (tests name the imported fixture as a parameter)
import shlex
import subprocess
import sys

import pytest
from machine import need_ptrace
from stand_in import stand_in  # noqa: F401
from suite_programs import (
    QUICK,
    SUITES,
    built,
    check_awkward_catch2,
    check_catch2,
    compare,
    copy_suite,
    first_cause,
    verdicts,
)

CODEC = "example.com/suite/codec.Benchmark"
NVBENCH = [sys.executable, "-S", SUITES / "nvbench.py"]
CHANGED_STATE = "copy | Device=0 T=F64 Elements=2^20"


def test_go(slowdiff):
    copy_suite(slowdiff, "go", needs="go")
    slowdiff.write("broken/broken_test.go", "package broken\nfunc BenchmarkNone(b *missing.B) {}")
    command = ["go", "test", "-bench", "Encode|Skipped", "./codec"]
    cases = compare(slowdiff, command, "NANOSECONDS=130 PANIC=1", *QUICK)
    assert verdicts(cases) == {
        f"{CODEC}Encode/a+b_(x)": "slower",
        f"{CODEC}Encode/risky": "failed",
        f"{CODEC}Encode/size=10": "same",
        f"{CODEC}Skipped": "skipped",
    }
    assert "panic: out of range" in cases[f"{CODEC}Encode/risky"]["reason"]
    assert cases[f"{CODEC}Encode/a+b_(x)"]["head"] == pytest.approx(130e-9)
    assert (
        "suite/broken"
        in slowdiff("list", "--suite=go", "--", "go", "test", "./...", exits=3).stderr
    )


@pytest.mark.parametrize("sibling", ["", "BenchmarkEncode/size=10\n"], ids=["result", "sibling"])
def test_go_blames_the_benchmark_that_panics_whatever_is_printed_after(slowdiff, sibling):
    """Go's other goroutines get this far in some runs."""
    copy_suite(slowdiff, "go", needs="go")
    last_words = shlex.quote(f"BenchmarkEncode/risky-2 \t       1\n{sibling}")
    command = ["go", "test", "-bench", "Encode", "./codec"]
    assert verdicts(compare(slowdiff, command, f"PANIC=1 LAST_WORDS={last_words}", *QUICK)) == {
        f"{CODEC}Encode/a+b_(x)": "same",
        f"{CODEC}Encode/risky": "failed",
        f"{CODEC}Encode/size=10": "same",
    }


def test_go_has_the_ids_of_its_own_output_and_names_the_function(slowdiff):
    copy_suite(slowdiff, "go", needs="go")
    command = ["go", "test", "-run", "^$", "-bench", "Encode/size|Real", "-cpu", "1,2", "./..."]
    slowdiff.write(
        "own.txt",
        subprocess.check_output([*command, "-benchtime=1x"], cwd=slowdiff.folder, text=True),
    )
    stored = [case["id"] for case in slowdiff.json("show", "own.txt")["cases"]]
    assert slowdiff("list", "--suite=auto", "--", *command).stdout.split() == stored

    cases = compare(slowdiff, command, "STEPS=20000", "--filter=*RealWork", "--budget=1s")
    assert first_cause(cases[f"{CODEC}RealWork"])["evidence"]["function"].endswith("codec.spin")


@pytest.mark.parametrize(("change", "counts"), [("HOLD_UP=1", False), ("NAP_MILLISECONDS=2", True)])
def test_a_wait_counts_only_if_it_grows_with_the_iterations(slowdiff, change, counts):
    copy_suite(slowdiff, "go", needs="go")
    command = ["go", "test", "-bench", "Real", "./codec"]
    report = slowdiff.json("run", "--suite=go", "--budget=0.5s", "--", "env", change, *command)
    (case,) = report["cases"]
    need_ptrace()
    waits = sum(case["profile"].get("waiting_seconds", {}).values())
    assert (waits > case["seconds"]["median"] / 2) == counts


def test_catch2(slowdiff, tmp_path_factory):
    program = built(tmp_path_factory, "catch2.cpp", needs="catch2/catch.hpp")
    check_catch2(slowdiff, program)
    (case,) = slowdiff.json("list", "--suite=auto", "--", program, "a plain test")["cases"]
    assert case["id"].startswith(str(program))


def test_catch2_s_names_that_mean_something_in_a_filter(slowdiff, tmp_path_factory):
    program = built(tmp_path_factory, "catch2.cpp", needs="catch2/catch.hpp")
    assert len(check_awkward_catch2(slowdiff, program, "[odd],[!benchmark]")) == 10


def test_nvbench(slowdiff):
    cases = compare(slowdiff, NVBENCH, "FACTOR=2 FATE=crash", "--suite=nvbench", *QUICK)
    assert {name: verdict for name, verdict in verdicts(cases).items() if verdict != "same"} == {
        CHANGED_STATE: "slower",
        "risky | Device=0": "failed",
    }
    assert len(cases) == 6
    assert cases[CHANGED_STATE]["head"] == pytest.approx(2e-3)


def test_nvbench_keeps_the_user_s_choice_and_tells_a_skip(slowdiff):
    chosen = [
        "--min-samples",
        "5",
        "-b",
        "copy",
        "-a",
        "T=F64",
        "-a",
        "Elements[pow2]=[4]",
        "-b",
        "risky",
    ]
    report = slowdiff.json(
        "run", "--suite=nvbench", *QUICK, "--", *NVBENCH, *chosen, env={"FATE": "skip"}
    )
    assert [(case["id"], case["status"], case.get("reason")) for case in report["cases"]] == [
        ("copy | Device=0 T=F64 Elements=2^4", "ok", None),
        ("risky | Device=0", "skipped", "too large"),
    ]
    assert "I32" not in (slowdiff.folder / "states").read_text()


def test_an_nvbench_state_is_traced_alone(slowdiff, stand_in):
    options = ("--suite=nvbench", "--budget=0.1s", f"--filter={CHANGED_STATE}")
    case = compare(slowdiff, NVBENCH, "FACTOR=20", *options, env=stand_in())[CHANGED_STATE]
    assert case["findings"][0]["kind"] == "gpu_kernel"
    assert "copy_kernel" in case["findings"][0]["message"]
    assert not case["head_gpu"].get("idle")
    assert (case["head_gpu"]["calls"], case["head_gpu"]["kernel_count"]) == (1, 1)


@pytest.mark.parametrize("destination", ["", "> {results}"])
def test_results(slowdiff, destination):
    slowdiff.write(
        "harness",
        """cat <<END
        [{"name": "parse", "unit": "ms", "value": ${PARSE:-2}},
         {"name": "serve", "unit": "ops/s", "value": ${RATE:-500}}]\nEND""",
    )
    line = f"sh harness {destination}"
    diff = slowdiff.json(
        "ab", "--suite=results", line, f"PARSE=1 RATE=250 {line}", "--budget=0.1s", exits=1
    )
    cases = {case["id"]: case for case in diff["cases"]}
    assert verdicts(cases) == {"parse": "faster", "serve": "slower"}
    assert (cases["serve"]["base"], cases["serve"]["head"]) == pytest.approx((0.002, 0.004))


def test_a_command_that_writes_no_results_fails(slowdiff):
    (case,) = slowdiff.json("run", "--suite=results", "--", "echo", "hello", exits=3)["cases"]
    assert "{results}" in case["reason"]
