"""Imported results are compared like with like, and a file that is not read is named."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import sqlite3
import zipfile

import pytest
from pytest import approx
from stored_files import FAULTS, IMPORTS, by_id, google_benchmark, near, rows


def fault(name):
    return FAULTS / f"{name}.json"


def diff(slowdiff, base, head, *options, exits=0):
    files = [
        slowdiff.write(f"{name}.json", side) if isinstance(side, dict) else side
        for name, side in (("base", base), ("head", head))
    ]
    return slowdiff.json("diff", *files, *options, exits=exits)


def only_case(*arguments, **options):
    (case,) = diff(*arguments, **options)["cases"]
    return case


def test_families_of_one_name_are_two_cases_in_any_order(slowdiff):
    def family(index, time):
        return rows("BM_a", near(time), family_index=index)

    base = google_benchmark(family(0, 1000), family(1, 10))
    head = google_benchmark(family(1, 100), family(0, 1000))
    cases = by_id(diff(slowdiff, base, head, exits=1))
    assert {name: case["ratio"] for name, case in cases.items()} == approx(
        {"BM_a": 1, "BM_a #2": 10}
    )


def test_an_error_in_one_family_spares_its_namesake(slowdiff):
    broken = rows("BM_a", [0], family_index=1, error_occurred=True)
    path = slowdiff.write("in.json", google_benchmark(rows("BM_a", [5], family_index=0), broken))
    assert [case["status"] for case in slowdiff.json("show", path)["cases"]] == ["ok", "failed"]


def threaded(version, time, name="BM_a/threads:8", **counters):
    context = {"library_version": version} if version else {}
    return {**google_benchmark(rows(name, near(time), **counters)), "context": context}


def test_times_across_google_benchmark_1_9_are_scaled_by_the_threads(slowdiff):
    old, new = fault("threads_v1.8"), fault("threads_v1.9")
    slowdiff("show", old, "-o", "stored.json")
    for sides in ((old, new), (new, old), ("stored.json", new)):
        case = only_case(slowdiff, *sides)
        assert case["ratio"] == approx(1, rel=0.01)
        assert "count threads differently" in case["notes"][0]
    assert only_case(slowdiff, old, new, "--metric", "cpu", exits=4)["suspect"]
    series = slowdiff.json("history", *[old] * 5, *[new] * 3)["cases"][0]
    assert (series["values"], series["changes"]) == (approx([1e-6] * 8, rel=0.01), [])


@pytest.mark.parametrize(
    ("base", "head", "ratio", "verdict"),
    [
        (("v1.8.5", 100), ("v1.9.4", 1600), 2, "slower"),
        ((None, 100), ("1.9.1", 800), 1, "inconclusive"),
        (("v1.8.5-12-ga008bf82", 100), ("v1.9.0", 200), 2, "slower"),
        (("v1.9.0", 100), ("v1.9.1", 800), 8, "slower"),
        (("v0.0.0", 100), ("v1.9.1", 800), 8, "inconclusive"),
    ],
)
def test_a_change_shows_through_a_change_of_version(slowdiff, base, head, ratio, verdict):
    case = only_case(slowdiff, threaded(*base), threaded(*head), exits=(0, 1, 4))
    assert (case["ratio"], case["verdict"]) == (approx(ratio), verdict)


@pytest.mark.parametrize(
    ("name", "rates"),
    [("a/threads:8", (10, 10, 80)), ("a/real_time/threads:8", (80, 10, 80))],
)
def test_rates_of_threads_are_scaled_as_each_version_does(slowdiff, name, rates):
    files = [
        slowdiff.write(f"{version}.json", threaded(version, 1, name, items_per_second=rate))
        for version, rate in zip(("v1.8.5", "v1.9.4", "v1.9.5"), rates, strict=True)
    ]
    series = slowdiff.json("history", *files, "--metric", "items_per_second")["cases"][0]
    assert series["values"] == approx([80] * 3)


def test_a_manual_time_has_no_invented_cause(slowdiff):
    case = only_case(slowdiff, fault("manual_base"), fault("manual_head"), exits=1)
    assert [finding["kind"] for finding in case["findings"]] == ["unexplained"]
    assert "waiting" not in json.dumps(case)


def test_a_history_of_a_counter_that_changed_asks_for_its_direction(slowdiff):
    runs, metric = [fault("rate_base")] * 5 + [fault("rate_head")] * 3, ("--metric", "frame_rate")
    assert "--better" in slowdiff("history", *runs, *metric, exits=2).stderr
    slowdiff("history", *runs[:5], *metric)
    slowdiff("history", *runs, *metric, "--better", "lower")
    slowdiff("history", *runs, *metric, "--better", "higher", exits=1)


def test_diffs_of_opposite_directions_are_not_merged(slowdiff):
    for name, better in (("a", "higher"), ("b", "lower")):
        path = slowdiff.write("in.json", google_benchmark(rows(name, near(9), widgets=5)))
        slowdiff(
            "diff", path, path, "--metric", "widgets", "--better", better, "-o", f"{name}.json"
        )
    assert "--better" in slowdiff("merge", "a.json", "b.json", exits=2).stderr


@pytest.mark.parametrize("command", ["diff", "history"])
@pytest.mark.parametrize(
    ("word", "message"), [("up", "higher"), ("higher", "wall is better when lower")]
)
def test_a_wrong_direction_is_refused(slowdiff, command, word, message):
    files = fault("rate_base"), fault("rate_head")
    assert message in slowdiff(command, *files, "--better", word, exits=2).stderr


def test_a_mean_is_compared_with_a_mean(slowdiff):
    old, new = fault("nvbench_mean_only"), fault("nvbench_mean_and_median")
    for metric in ("wall", "gpu"):
        for sides in ((old, new), (new, old)):
            cases = diff(slowdiff, *sides, "--metric", metric)["cases"]
            assert [case["ratio"] for case in cases] == [1, 1]
    series = slowdiff.json("history", *[new] * 5, *[old] * 3)["cases"][0]
    assert series["values"] == approx([0.0012] * 8)


def test_samples_give_their_mean_to_a_side_that_has_no_other(slowdiff):
    summary = rows("a_mean", [190], run_name="a", run_type="aggregate", aggregate_name="mean")
    skewed = rows("a", [100] * 9 + [1000])
    case = only_case(slowdiff, google_benchmark(skewed), google_benchmark(summary))
    assert case["ratio"] == approx(1)


def nvbench(**seconds):
    summaries = [
        {"tag": f"nv/{tag.replace('__', '/time/')}/mean", "data": {"value": {"value": value}}}
        for tag, value in seconds.items()
    ]
    return {"benchmarks": [{"name": "a", "states": [{"name": "N=1", "summaries": summaries}]}]}


def test_nvbench_s_kinds_of_time_are_not_mixed(slowdiff):
    every = nvbench(cold__gpu=2, cold__cpu=4, batch__gpu=1)
    assert only_case(slowdiff, every, nvbench(batch__gpu=1))["ratio"] == 1
    assert only_case(slowdiff, every, nvbench(cpu_only__cpu=4))["ratio"] == 1
    case = only_case(slowdiff, nvbench(cold__gpu=2), nvbench(batch__gpu=1), exits=4)
    assert (case["verdict"], "batch time" in case["reason"]) == ("inconclusive", True)


def test_an_nvbench_exception_is_a_failure(slowdiff):
    broken = fault("nvbench_exception")
    assert slowdiff.json("show", broken)["cases"][1]["status"] == "failed"
    for base in (fault("nvbench_ok"), broken):
        assert "IllegalAddress" in diff(slowdiff, base, broken, exits=3)["cases"][1]["reason"]


def test_a_state_that_outgrows_the_gpu_fails_only_if_the_base_ran_it(slowdiff):
    text = fault("nvbench_exception").read_text()
    path = slowdiff.write("full.json", text.replace("IllegalAddress", "MemoryAllocation"))
    assert diff(slowdiff, path, path)["cases"][1]["verdict"] == "skipped"
    assert diff(slowdiff, fault("nvbench_ok"), path, exits=3)["cases"][1]["verdict"] == "failed"


def test_hyperfine_s_running_maximum_is_no_later_command_s_memory(slowdiff):
    base, head = fault("hyperfine_mem_base"), fault("hyperfine_mem_head")
    cases = by_id(diff(slowdiff, base, head, "--metric", "memory", exits=1))
    assert cases["./big"]["ratio"] == approx(3)
    assert (cases["./small"]["verdict"], cases["./small"].get("ratio")) == ("inconclusive", None)
    assert "running maximum" in cases["./small"]["reason"]


def test_a_command_that_raises_hyperfine_s_maximum_has_its_own(slowdiff):
    def run(*peaks):
        results = [
            {"command": f"c{i}", "memory_usage_byte": [p << 20]} for i, p in enumerate(peaks)
        ]
        return {"results": [{**result, "times": [1]} for result in results]}

    cases = diff(slowdiff, run(100, 200, 200), run(100, 600, 600), "--metric", "memory", exits=1)
    assert [case.get("ratio") for case in cases["cases"]] == [1, approx(3), None]


def test_codspeed_s_times_are_per_iteration_in_every_version(slowdiff):
    base = IMPORTS / "codspeed.json"
    old = json.loads(base.read_text())
    old["creator"]["version"] = "3.1.2"
    stats = old["benchmarks"][0]["stats"]
    stats.update({key: 3000 * value for key, value in stats.items() if key.endswith("_ns")})
    case = only_case(slowdiff, base, old, exits=1)
    assert (case["id"], case["base"], case["ratio"]) == ("t.py::test_a", approx(1e-6), approx(3))


def test_asv_s_combinations_failures_and_sizes(slowdiff):
    cases = by_id(slowdiff.json("show", IMPORTS / "asv.json"))
    assert cases["sort.Lists.time_sort(10, 'up')"]["seconds"]["median"] == 0.001
    assert cases["sort.Lists.time_sort(10, 'down')"]["processes"][0]["samples"] == [0.002, 0.004]
    assert cases["sort.Lists.time_sort(100, 'up')"]["status"] == "failed"
    assert cases["sort.Lists.time_sort(100, 'down')"]["status"] == "skipped"
    assert "seconds" not in cases["sort.peakmem_sort"]
    assert slowdiff.json("show", fault("asv_result"))["cases"][0]["seconds"]["median"] == 0.001


@pytest.mark.parametrize("number", ["1,000", "1.000.000", "1'000", "1\u202f000", "1 000"])
def test_digits_grouped_by_a_locale_are_named(slowdiff, number):
    text = fault("gbench_grouped_digits").read_text().replace("1,000", number)
    message = slowdiff("show", slowdiff.write("in.json", text), exits=2).stderr
    assert "in.json:19" in message
    assert "LC_ALL=C" in message


def database():
    connection = sqlite3.connect(":memory:")
    connection.execute("create table t (name)")
    return connection.serialize()


def archive():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("a.json", "{}")
    return buffer.getvalue()


FOREIGN = {
    "SQLite": database(),
    "an SQLite": gzip.compress(database()),
    "Nsight Systems": b"NVIDIA Tegra Profiler Report 2024@1@1\n\0\0",
    "zip": archive(),
    "xz": lzma.compress(b"{}"),
    "bzip2": bz2.compress(b"{}"),
    "PTX": b"//\n// Generated by NVIDIA NVVM Compiler\n.entry k()\n{\nret;\n}\n",
    "pickle": pickle.dumps({"a": [1.0]}),
    "binary": bytes(range(1, 256)) + bytes(9),
    "a binary": bytes(5000),
    "XML": b'<?xml version="1.0"?>\n<runs/>',
    "Catch2": b"benchmark name  samples  iterations  est run time\n",
    "HTML": b"<!DOCTYPE html>\n<html><script>\n{}\n</script></html>",
    "CSV": b"case,seconds\nsort,0.1\n",
    "--benchmark_out": b'name,iterations,real_time,cpu_time\n"BM_a",1,2,3\n',
    "git lfs pull": b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n",
    "JMH": b"# JMH version: 1.36\n",
    "walltime": b'{"python": {}, "instrument": {"type": "simulation"}}',
}


@pytest.mark.parametrize("name", FOREIGN)
def test_a_file_of_another_format_is_named(slowdiff, name):
    (slowdiff.folder / "in").write_bytes(FOREIGN[name])
    message = slowdiff("show", "in", exits=2).stderr
    assert name in message
    assert ("nsys export" if "SQLite" in name else "which slowdiff does not read; ") in message
