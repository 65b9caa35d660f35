"""Stored files of the kinds that have tripped other tools, and the right answer to each."""

import json
import re

import pytest
from pytest import approx
from stored_files import IMPORTS, by_id, case, google_benchmark, near, report, rows

FORMATS = ["table", "json", "markdown", "junit", "html"]


def diff(slowdiff, base, head, *options, exits=0):
    files = slowdiff.write("base.json", base), slowdiff.write("head.json", head)
    return slowdiff.json("diff", *files, *options, exits=exits)


@pytest.mark.parametrize("word", ["NaN", "-NaN", "Infinity", "-Infinity", "inf", "nan"])
def test_counters_that_are_no_number_read_and_output_stays_strict(slowdiff, word):
    text = json.dumps(google_benchmark(rows("a", near(100), odd="?"))).replace('"?"', word)
    path = slowdiff.write("in.json", text)
    for command in ["show", path], ["diff", path, path]:
        output = slowdiff(*command, "--format", "json").stdout
        assert len(json.loads(output, parse_constant=pytest.fail)["cases"]) == 1


def test_order_of_repetitions_does_not_matter(slowdiff):
    base, times = google_benchmark(rows("a", near(100))), [100, *near(150, 9)]
    first, last = (
        diff(slowdiff, base, google_benchmark(rows("a", order)), exits=1)["cases"][0]
        for order in (times, times[::-1])
    )
    assert (first["verdict"], first["ratio"]) == ("slower", approx(1.5, rel=0.01))
    assert (last["verdict"], last["ratio"]) == ("slower", first["ratio"])
    assert last["interval"] == approx(first["interval"])


@pytest.mark.parametrize(("microseconds", "ratio", "exits"), [(1.0, 1.0101, 0), (990, 1000, 1)])
def test_units_may_differ(slowdiff, microseconds, ratio, exits):
    base, head = rows("a", [990]), rows("a", [microseconds], "us")
    result = diff(slowdiff, google_benchmark(base), google_benchmark(head), exits=exits)
    assert result["cases"][0]["ratio"] == approx(ratio, rel=1e-4)


def test_identical_samples_give_a_verdict_and_no_nan(slowdiff):
    base, head = report(case("a", [0.001] * 1000)), report(case("a", [0.002] * 1000))
    compared = diff(slowdiff, base, head, exits=1)["cases"][0]
    assert compared["verdict"] == "slower"
    assert 1 < compared["interval"][0] <= 2 <= compared["interval"][1]
    assert not re.search(
        r"\b(nan|inf)\b", slowdiff("diff", "base.json", "head.json", exits=1).stdout
    )


def test_one_slightly_odd_sample_is_no_noise(slowdiff):
    path = slowdiff.write("in.json", report(case("a", [0.0005] * 99 + [0.000501])))
    assert slowdiff.json("show", path)["findings"] == []


def test_a_base_of_zero_has_no_ratio_in_any_format(slowdiff):
    base, head = google_benchmark(rows("a", [0] * 5)), google_benchmark(rows("a", near(10)))
    assert "ratio" not in diff(slowdiff, base, head, exits=4)["cases"][0]
    for name in FORMATS:
        shown = slowdiff("diff", "base.json", "head.json", "--format", name, exits=4).stdout
        assert "no ratio" in shown


@pytest.mark.parametrize(("rate", "verdict", "exits"), [(2000, "faster", 0), (500, "slower", 1)])
def test_a_rate_is_better_when_higher(slowdiff, rate, verdict, exits):
    base, head = (google_benchmark(rows("a", near(9), items_per_second=r)) for r in (1000, rate))
    result = diff(slowdiff, base, head, "--metric", "items_per_second", exits=exits)
    assert (result["verdict"], result["lower_is_better"]) == (verdict, False)


def test_thresholds_may_exceed_100_percent(slowdiff, public_data):
    files = [public_data / "hyperfine" / f"zsh_{name}.json" for name in ("base", "zinit")]
    assert slowdiff.json("diff", *files, "--threshold", "100%", exits=1)["verdict"] == "slower"
    assert slowdiff.json("diff", *files, "--threshold", "2000%")["verdict"] == "same"


def test_summaries_alone_can_fail_the_gate_and_say_so(slowdiff, public_data):
    files = [
        public_data / "pytest-benchmark" / f"ffats_{name}.json" for name in ("after", "before")
    ]
    assert "summaries" in slowdiff("diff", *files, exits=1).stdout
    cases = by_id(slowdiff.json("diff", *files, exits=1))
    assert cases["FFATS/test_library.py::test_bench_CAR"]["verdict"] == "slower"


def test_one_sample_gives_a_wider_interval_and_says_so(slowdiff):
    many, one = (google_benchmark(rows("a", times)) for times in (near(100), [100]))
    narrow, wide = diff(slowdiff, many, many), diff(slowdiff, one, one)
    assert wide["cases"][0]["interval"][1] > narrow["cases"][0]["interval"][1]
    assert "one sample" in slowdiff("diff", "base.json", "head.json").stdout


def test_a_subset_is_compared_and_disjoint_suites_are_refused(slowdiff):
    def suite(*sizes):
        return google_benchmark(*(rows(f"BM_Sort/{size}", near(100)) for size in sizes))

    cases = diff(slowdiff, suite(1, 2, 3), suite(2), exits=4)["cases"]
    verdicts = {c["id"]: c["verdict"] for c in cases}
    assert verdicts.pop("BM_Sort/2") in ("same", "inconclusive")
    assert verdicts == {"BM_Sort/1": "removed", "BM_Sort/3": "removed"}
    files = slowdiff.write("a.json", suite(1, 2)), slowdiff.write("b.json", suite(3, 4))
    assert "no case in common" in slowdiff("diff", *files, exits=2).stderr


@pytest.mark.parametrize(
    ("indexes", "model", "change"),
    [
        ((0, 1), "Another", {"key": "gpu.0.name", "base": "Example Large", "head": "Another"}),
        ((2, 3), "Example Large", {"key": "gpu.2.index", "base": "0", "head": "2"}),
        ((1, 0), "Example Large", {"key": "gpu.1.index", "base": "0", "head": "1"}),
    ],
)
def test_cases_match_on_another_gpu_or_index(slowdiff, indexes, model, change):
    base, head = (json.loads((IMPORTS / "nvbench.json").read_text()) for _ in range(2))
    head["devices"][0]["name"] = model
    for device in head["devices"]:
        device["id"] = indexes[device["id"]]
    for state in head["benchmarks"][0]["states"]:
        state["device"] = indexes[state["device"]]
        state["name"] = re.sub(r"Device=\d", f"Device={state['device']}", state["name"])
    result = diff(slowdiff, base, head)
    assert [compared.get("ratio") for compared in result["cases"]] == [1, 1, None]
    assert change in result["environment"]
