"""A slow first call is no sample of a harness, and does not decide how many calls one holds."""

import shutil

import pytest
from suite_programs import QUICK, built, run_once

# The times are made up, but the pause is real, since Go sizes its samples by the clock.
GO_SUITE = """package cold

import ("os"; "strconv"; "testing"; "time")

var isFilled = os.Getenv("COLD") == ""

func BenchmarkLookUp(b *testing.B) {
    warm, _ := strconv.Atoi(os.Getenv("NANOSECONDS"))
    b.ReportMetric(float64(warm), "ns/op")
    if !isFilled {
        isFilled = true
        time.Sleep(30 * time.Millisecond)
        b.ReportMetric(3e8, "ns/op")
    }
    time.Sleep(time.Duration(b.N) * time.Microsecond)
}
"""


def test_go(slowdiff):
    if not shutil.which("go"):
        pytest.skip("go is not installed")
    slowdiff.write("go.mod", "module cold\n")
    slowdiff.write("cold_test.go", GO_SUITE)
    line = "go test -bench ."
    sides = (f"COLD=1 NANOSECONDS=100 {line}", f"NANOSECONDS=300 {line}")
    (case,) = slowdiff.json("ab", *sides, *QUICK, exits=1)["cases"]
    assert case["ratio"] == pytest.approx(3)


def test_catch2(slowdiff, tmp_path_factory):
    program = built(tmp_path_factory, "catch2.cpp", needs="catch2/catch.hpp")
    case = run_once(slowdiff, ["env", "COLD=1", program, "cold"])["cold/b"]
    assert case["processes"][0]["calls_per_sample"] > 10
