"""Google Benchmark programs with awkward names, mains of their own, and a lot to say."""

# ruff: noqa: F811  (tests name the imported fixture as a parameter)
import os
import subprocess

import pytest
from suite_programs import QUICK
from test_suite_gbench import MADE_UP, STEADY, TWINS, bench  # noqa: F401


def measured(slowdiff, *command, exits=0, **env):
    """The cases by id, from one process of each."""
    env = {"SLOWDIFF_PROCESSES": "1", **env}
    report = slowdiff.json("run", *QUICK, "--", *command, env=env, exits=exits)
    return {case["id"]: case for case in report["cases"]}


def times_of(cases):
    return {case["id"]: case["seconds"]["median"] for case in cases}


@pytest.mark.parametrize(
    ("flags", "variables"),
    [
        ([MADE_UP], {}),
        (["--benchmark_filter=-real_work|twin", "--benchmark_list_tests=false"], {}),
        ([], {"BENCHMARK_FILTER": "^[-co]", "MAIN": "lenient"}),
        ([], {"BENCHMARK_FILTER": "steady|ranged", "MAIN": "no_flags"}),
    ],
)
def test_it_measures_what_the_command_alone_runs(slowdiff, bench, flags, variables):
    own = {"BENCHMARK_OUT": "own.json", "BENCHMARK_MIN_TIME": "0.001"}
    variables = {"AWKWARD": "1", **variables}
    env = {**os.environ, **own, **variables}
    subprocess.run([bench, *flags], cwd=slowdiff.folder, env=env, check=True, capture_output=True)
    expected = times_of(slowdiff.json("show", "own.json")["cases"])
    assert times_of(measured(slowdiff, bench, *flags, **variables).values()) == pytest.approx(
        expected
    )


def test_a_main_that_ignores_a_wrong_flag_still_gets_short_samples(slowdiff, bench):
    case = measured(slowdiff, bench, "--benchmark_filter=steady/", MAIN="lenient")[STEADY]
    # Left to itself, it makes 5,000 calls or more.
    assert case["processes"][0]["calls_per_sample"] < 500


def test_a_file_reporter_of_its_own_is_named_as_the_cause(slowdiff, bench):
    cases = measured(slowdiff, bench, "--benchmark_filter=steady/", MAIN="own_reporter", exits=3)
    assert "file reporter" in cases[STEADY]["reason"]


def test_a_filter_in_main_is_named_as_the_cause(slowdiff, bench):
    result = slowdiff("list", "--suite=gbench", "--", bench, env={"MAIN": "own_filter"}, exits=3)
    assert "no filter of its own" in result.stderr


@pytest.mark.parametrize(
    ("chosen", "ids"), [("steady/|twin", [STEADY, *TWINS]), ("lazy", ["lazy/manual_time"])]
)
def test_chatter_is_no_benchmark(slowdiff, bench, chosen, ids):
    listed = slowdiff("list", "--", bench, f"--benchmark_filter={chosen}", env={"CHATTER": "3000"})
    assert listed.stdout.splitlines() == ids


@pytest.mark.parametrize("warm_up", [{}, {"BENCHMARK_MIN_WARMUP_TIME": "0"}])
def test_a_slow_first_call_does_not_size_the_samples(slowdiff, bench, warm_up):
    """Without a warm-up it behaves as versions before 1.7 do."""
    command = (bench, "--benchmark_filter=cold")
    arguments = ("run", "--budget=0.02s", "--no-explain", "--", *command)
    env = {"COLD": "0.004", "SLOWDIFF_PROCESSES": "1", **warm_up}
    (case,) = slowdiff.json(*arguments, env=env)["cases"]
    assert case["processes"][0]["calls_per_sample"] > 1000


RESULTS = 'echo \'[{"name": "a", "unit": "ms", "value": 12}]\''
GO_LINE = "echo 'BenchmarkA-8 100 12 ns/op'"
IS_LISTED = "echo >> runs; test $(wc -l < runs) -le 2"


def test_a_harness_s_log_is_not_kept(slowdiff):
    line = f"head -c 300000000 /dev/zero; {RESULTS} > {{results}}"
    with subprocess.Popen(
        [slowdiff.path, "list", "--suite=results", "--", line], stdout=subprocess.PIPE, text=True
    ) as process:
        assert process.stdout.read() == "a\n"
        usage = os.wait4(process.pid, 0)[2]
    assert usage.ru_maxrss < 200_000


@pytest.mark.parametrize(
    "line",
    [
        "true > {results}",
        "echo '[]' > {results}",
        "echo '{\"benchmarks\": []}'",
        f"{RESULTS} | head -c 30",
        f"{GO_LINE}; exit 1",
        f"{GO_LINE}; kill -KILL $$",
        # These are whole only while the two sides are listed.
        f"{GO_LINE}; {IS_LISTED} && echo 'BenchmarkB-8 100 12 ns/op'; true",
        f"{GO_LINE}; {IS_LISTED}",
    ],
)
def test_results_that_are_empty_or_cut_short_fail(slowdiff, line):
    diff = slowdiff.json("ab", "--suite=results", line, line, *QUICK, exits=3)
    assert "failed" in [case["verdict"] for case in diff["cases"]]
