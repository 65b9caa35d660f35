"""Other tools' results: small files of our own, public ones, and those that the tools write now."""

import json
import os
import statistics
import subprocess
import sys

import pytest
from pytest import approx
from stored_files import IMPORTS, by_id


def medians(shown):
    timed = [each for each in shown["cases"] if each["status"] == "ok" and "seconds" in each]
    return {each["id"]: each["seconds"]["median"] for each in timed}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("google_benchmark", {"BM_Sort/8/threads:2": 110e-9, "BM_Hash": 2e-3}),
        ("google_benchmark_2017", {"BM_Copy": 30e-9, "BM_running_mean": 7e-9}),
        ("hyperfine", {"pack/level=1": 0.2, "pack/level=9": 0.7}),
        ("hyperfine_2", {"pack": 0.5}),
        ("pytest_benchmark", {"a.py::test_parse[10]": 0.002, "b.py::test_parse[10]": 0.5}),
        ("pyperf", {"loads": 0.002}),
        ("pyperf_2016", {"loads": 0.6}),
        ("nvbench", {"copy | Device=0 Elements=2^10": 1e-3, "copy | Device=1 Elements=2^10": 3e-3}),
        ("nvbench_2021", {"scan | Device=0 T=U8": 4e-5}),
    ],
)
def test_times_are_read_and_survive_conversion(slowdiff, name, expected):
    shown = slowdiff.json("show", IMPORTS / f"{name}.json", "-o", "ours.json")
    assert medians(shown) == approx(expected)
    assert slowdiff.json("show", "ours.json") == shown


@pytest.mark.parametrize(
    ("name", "case_id", "status", "reason"),
    [
        ("google_benchmark", "BM_Disk", "failed", "no disk"),
        ("google_benchmark", "BM_Simd", "skipped", "no AVX"),
        ("google_benchmark_2017", "BM_Lost", "skipped", "no mean, median or repetition"),
        ("hyperfine", "unpack", "failed", "2 of 3 runs failed, the first with exit code 2"),
        ("nvbench", "copy | Device=1 Elements=2^40", "skipped", "out of memory"),
    ],
)
def test_a_case_with_no_usable_time_says_why(slowdiff, name, case_id, status, reason):
    case = by_id(slowdiff.json("show", IMPORTS / f"{name}.json"))[case_id]
    assert case["status"] == status
    assert reason in case["reason"]


def test_pyperfs_bytes_are_no_time(slowdiff):
    assert "No time; memory is 7.00 MiB (heap)" in slowdiff("show", IMPORTS / "pyperf.json").stdout


@pytest.mark.parametrize(
    ("name", "facts"),
    [
        (
            "google_benchmark",
            {"cpu.count": "8", "context.compiler": "gcc 12", "run.cpu_mhz": "3000"},
        ),
        ("hyperfine_2", {"host.os": "Linux", "run.start_time": "2026-01-02T03:04:05Z"}),
        ("pytest_benchmark", {"cpu.model": "Example CPU", "run.commit.id": "abc"}),
        ("pyperf", {"cpu.model": "Example CPU", "run.load_avg_1min": "0.3"}),
        ("nvbench", {"gpu.0.name": "Example Large", "gpu.1.sm_version": "750"}),
    ],
)
def test_machine_facts_are_kept(slowdiff, name, facts):
    assert facts.items() <= slowdiff.json("show", IMPORTS / f"{name}.json")["environment"].items()


def test_google_benchmark_arguments_and_counters(slowdiff):
    shown = slowdiff.json("show", IMPORTS / "google_benchmark.json")
    assert len(shown["cases"]) == 4
    case = shown["cases"][0]
    assert (case["scenario"], case["params"]) == ("BM_Sort", {"arg0": 8, "threads": 2})
    assert case["counters"] == {"items_per_second": 75}
    assert [len(process["samples"]) for process in case["processes"]] == [3]
    assert "Only summaries were stored for 1 of 4 cases" in shown["notes"][0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"context": {}, "benchmarks": []}, "holds no timing"),
        ({"benchmarks": [{"score": 1}]}, "not a result file"),
        ({"name": "sort", "command": "sort"}, "looks like a scenario"),
        ({"benchmarks": [{"name": "a", "real_time": 1, "time_unit": "h"}]}, "ns, us, ms or s"),
        ({"results": [{"command": "a", "times": [1, "soon"]}]}, ':1: "times" must be'),
    ],
)
def test_what_cannot_be_imported_is_refused(slowdiff, content, message):
    assert message in slowdiff("show", slowdiff.write("in.json", content), exits=2).stderr


def test_public_files_give_their_expected_values(slowdiff, public_data):
    files = json.loads((public_data / "expected.json").read_text())
    results = {name: wanted for name, wanted in files.items() if "first_cases" in wanted}
    assert results
    for name, wanted in results.items():
        shown = slowdiff.json("show", public_data / name)
        assert (len(shown["cases"]), len(medians(shown))) == (
            wanted["cases"],
            wanted["timed_cases"],
        )
        for first in wanted["first_cases"]:
            case = by_id(shown)[first["name"]]
            if first["median_s"] is None:
                assert "seconds" not in case
                assert "reason" in case or case["processes"][0]["counter_samples"]
                continue
            assert case["seconds"]["median"] == approx(first["median_s"], rel=1e-9, abs=0)
            samples = sum(len(process["samples"]) for process in case["processes"])
            assert samples == first.get("samples", 0)
            if "host_mean_s" in first:
                assert case["summaries"]["cpu"]["mean"] == first["host_mean_s"]


def written_by(slowdiff, *command):
    """The out.json that a command writes, as it is and as slowdiff shows it."""
    # pytest-benchmark measures nothing where it sees the variables of pytest-xdist.
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    subprocess.run(command, cwd=slowdiff.folder, env=env, check=True, capture_output=True)
    return json.loads((slowdiff.folder / "out.json").read_text()), slowdiff.json("show", "out.json")


def test_real_google_benchmark(slowdiff):
    source = """#include <benchmark/benchmark.h>
        void Add(benchmark::State& state) {
          for (auto _ : state) benchmark::DoNotOptimize(state.range(0) + 1);
          state.counters["odd"] = __builtin_nan("");
          state.SetComplexityN(state.range(0));
        }
        void Broken(benchmark::State& state) { state.SkipWithError("no device"); }
        BENCHMARK(Add)->Arg(1)->Arg(8)->Unit(benchmark::kMicrosecond)->Iterations(999)->Complexity();
        BENCHMARK(Broken);
        BENCHMARK_MAIN();"""
    build = ["g++", slowdiff.write("add.cpp", source), "-lbenchmark", "-o", slowdiff.folder / "add"]
    subprocess.run(build, check=True)
    for flags in [], ["--benchmark_report_aggregates_only=true"]:
        run = ["./add", "--benchmark_repetitions=3", "--benchmark_out=out.json", *flags]
        raw, shown = written_by(slowdiff, *run)
        middle = [row for row in raw["benchmarks"] if row.get("aggregate_name") == "median"]
        assert len(middle) == 2
        assert medians(shown) == approx(
            {r["run_name"]: r["real_time"] / 1e6 for r in middle}, abs=0, rel=1e-6
        )


def test_real_hyperfine(slowdiff):
    options = ["-N", "--runs", "3", "-L", "n", "1,2", "--export-json", "out.json"]
    raw, shown = written_by(slowdiff, "hyperfine", *options, "seq {n}")
    assert medians(shown) == approx({each["command"]: each["median"] for each in raw["results"]})
    assert [case["params"] for case in shown["cases"]] == [{"n": 1}, {"n": 2}]


def test_real_pytest_benchmark(slowdiff):
    slowdiff.write("test_sum.py", "def test_sum(benchmark): benchmark(sum, range(100))")
    options = ["--benchmark-json=out.json", "--benchmark-max-time=0.01"]
    raw, shown = written_by(slowdiff, sys.executable, "-m", "pytest", *options)
    stats = raw["benchmarks"][0]["stats"]
    assert medians(shown) == approx({"test_sum.py::test_sum": stats["median"]})
    assert len(shown["cases"][0]["processes"][0]["samples"]) == stats["rounds"]


def test_real_pyperf(slowdiff):
    options = ["--processes=2", "--values=2", "--loops=100", "-o", "out.json"]
    raw, shown = written_by(
        slowdiff, sys.executable, "-m", "pyperf", "timeit", *options, "[1] * 99"
    )
    runs = [run["values"] for run in raw["benchmarks"][0]["runs"]]
    assert [process["samples"] for process in shown["cases"][0]["processes"]] == runs
    assert medians(shown) == approx({"timeit": statistics.median(runs[0] + runs[1])})
