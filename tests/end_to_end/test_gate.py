"""Exit 0 means that everything asked for was measured, and that nothing is likely to be slower."""

import json
import sys

import pytest
from stored_files import by_id, case, google_benchmark, near, report, rows
from test_stored_diffs import FORMATS, diff


def go_output(**times):
    lines = [f"Benchmark{name}-8 \t 1000\t {t} ns/op\n" for name in times for t in times[name]]
    return f"goos: linux\ngoarch: amd64\npkg: example.com/p\n{''.join(lines)}PASS\n"


def custom(**figures):
    return [{"name": name, "value": value, "unit": unit} for name, (value, unit) in figures.items()]


def suite(*names):
    return google_benchmark(*(rows(name, near(100)) for name in names))


def test_a_renamed_benchmark_is_named_with_the_flag_that_lets_it_pass(slowdiff):
    result = diff(slowdiff, suite("sort", "other"), suite("Sort", "other"), exits=4)
    assert (result["verdict"], by_id(result)["sort"]["verdict"]) == ("inconclusive", "removed")
    said = slowdiff("diff", "base.json", "head.json", exits=4).stderr
    assert "sort: removed" in said
    slowdiff("diff", "base.json", "head.json", "--fail-on", said.split()[-1])


def test_an_added_benchmark_passes_unless_the_base_was_cut_short(slowdiff):
    head = report(case("a", near(1)), case("b", near(1)))
    diff(slowdiff, report(case("a", near(1))), head)
    result = diff(slowdiff, report(case("a", near(1)), partial=True), head, exits=4)
    assert by_id(result)["b"]["suspect"]


@pytest.mark.parametrize(
    "head",
    ["", go_output(A=near(100)).removesuffix("PASS\n"), go_output(), go_output(A=near(100))[:-40]],
    ids=["empty", "one of two", "none", "in a line"],
)
def test_results_that_are_cut_short_do_not_pass(slowdiff, head):
    base = slowdiff.write("base.txt", go_output(A=near(100), B=near(100)))
    slowdiff("diff", base, slowdiff.write("head.txt", head), exits=(2, 3, 4))


def test_lone_cases_pair_unless_a_harness_named_both(slowdiff):
    base = slowdiff.write("base.txt", go_output(Encode=near(100)))
    head = slowdiff.write("head.txt", go_output(Decode=near(300)))
    assert "Encode" in slowdiff("diff", base, head, exits=2).stderr
    for name in "base", "head":
        slowdiff("show", f"{name}.txt", "-o", f"{name}.json")
    assert "nothing to compare" in slowdiff("diff", "base.json", "head.json", exits=2).stderr
    diff(slowdiff, report(case("./old", near(1))), report(case("./new", near(3))), exits=1)


@pytest.mark.parametrize(
    ("time", "options", "exits"),
    [(1100, (), 0), (1250, (), 4), (1250, ("--threshold=15%",), 0), (750, (), 0)],
)
def test_a_large_change_that_is_undecided_is_unresolved(slowdiff, time, options, exits):
    others = {f"B{n}": [1000] for n in range(9)}
    base, head = go_output(A=[1000], **others), go_output(A=[time], **others)
    first = diff(slowdiff, base, head, *options, exits=exits)["cases"][0]
    assert first.get("unresolved", False) == (exits == 4)


def test_every_format_shows_what_is_unresolved(slowdiff):
    diff(slowdiff, custom(a=(0, "ms")), custom(a=(500, "ms")), "-o", "diff.json", exits=4)
    for name in FORMATS:
        assert "unresolved" in slowdiff("show", "diff.json", "--format", name).stdout
    assert "<failure " in slowdiff("show", "diff.json", "--format", "junit").stdout
    slowdiff("merge", "diff.json", exits=4)


def test_a_time_that_falls_to_zero_is_no_gain(slowdiff):
    result = diff(slowdiff, custom(a=(500, "ms")), custom(a=(0, "ms")), exits=4)
    assert result["cases"][0]["suspect"]


@pytest.mark.parametrize(("slow_runs", "exits"), [(1, 0), (6, (1, 4))])
def test_stored_slow_runs_count_only_if_they_recur(slowdiff, slow_runs, exits):
    def side(slow):
        processes = [near(0.002, 50) for _ in range(12)]
        for process in processes[:slow]:
            process[20] = 0.5
        return report(case("a", *processes))

    diff(slowdiff, side(0), side(slow_runs), exits=exits)


@pytest.mark.parametrize(
    "name", ["alloc_rate", "evictions/s", "io_ops", "compression_ratio", "score", "miss_count"]
)
def test_a_counters_name_gives_no_direction(slowdiff, name):
    base, head = (google_benchmark(rows("a", near(100), **{name: value})) for value in (1, 2))
    for sides in (base, head), (head, base):
        result = diff(slowdiff, *sides, "--metric", name, exits=4)
        assert "--better" in result["cases"][0]["reason"]
    diff(slowdiff, base, head, "--metric", name, "--better=lower", exits=1)
    assert diff(slowdiff, base, head, "--metric", name, "--better=higher")["verdict"] == "faster"


@pytest.mark.parametrize(
    ("unit", "head", "options", "exits"),
    [
        ("MB/s", 200, (), 1),
        ("MB/s", 20000, (), 0),
        ("Megabytes", 200, (), 4),
        ("Megabytes", 200, ("--better=lower",), 0),
        ("Megabytes", 200, ("--better=higher",), 1),
        ("Megabytes", 2000, (), 0),
    ],
)
def test_a_case_with_no_time_is_gated_on_what_it_has(slowdiff, unit, head, options, exits):
    sides = [custom(parse=(12, "ms"), copy=(value, unit)) for value in (2000, head)]
    cases = by_id(diff(slowdiff, *sides, *options, exits=exits))
    assert cases["copy"]["ratio"] == pytest.approx(head / 2000)
    assert cases["parse"]["ratio"] == 1


@pytest.mark.parametrize("command", ["ab", "bisect"])
def test_an_unknown_metric_is_refused_before_anything_is_built(slowdiff, command):
    words = ("--git", "A..B", "--build", "touch built", "--metric", "memroy", "--", "true")
    assert 'did you mean "memory"' in slowdiff(command, *words, exits=2).stderr


def test_a_slow_first_call_does_not_turn_batching_off(slowdiff):
    setup = "import functools, time; f = functools.cache(lambda: time.sleep(0.05))"
    words = ("--python", sys.executable, "--setup", setup, "--stmt", "f()", "--no-explain")
    two = {"SLOWDIFF_PROCESSES": "2"}
    (measured,) = slowdiff.json("run", *words, "--budget=0.2s", env=two)["cases"]
    assert all(process["calls_per_sample"] > 10 for process in measured["processes"])


def test_text_with_no_results_is_not_called_broken_json(slowdiff):
    said = slowdiff("show", slowdiff.write("log", "running 3 tests\n"), exits=2).stderr
    assert "no results" in said


def test_a_stored_diff_keeps_each_cases_own_metric(slowdiff):
    sides = [custom(parse=(12, "ms"), copy=(value, "MB/s")) for value in (2000, 200)]
    written = diff(slowdiff, *sides, "-o", "diff.json", exits=1)
    assert json.loads(slowdiff("show", "diff.json", "--format=json").stdout) == written
    assert "bytes_per_second" in slowdiff("show", "diff.json").stdout


def test_a_case_that_an_earlier_release_skipped_for_having_no_time_is_gated(slowdiff):
    def heap(size, **fields):
        processes = [{"samples": [], "counter_samples": {"memory": [size]}}] * 5
        return report({"id": "heap", "processes": processes, **fields})

    old = heap(7e6, status="skipped", reason="not a time: the values' unit is byte")
    assert diff(slowdiff, old, heap(7e7), exits=1)["verdict"] == "slower"
