import json

import pytest
from pytest import approx
from stored_files import case, report


def write_series(slowdiff, values, **fields):
    files = []
    for index, value in enumerate(values):
        wobble = 1 + 0.004 * (index * 7 % 5 - 2)
        measured = case("sort", [value * wobble], **fields) if value else case("other", [1])
        files.append(slowdiff.write(f"{index}.json", report(measured, case("steady", [1]))))
    return files


def changes(history):
    return [(change["index"], change["ratio"]) for change in history["cases"][0]["changes"]]


@pytest.mark.parametrize(
    ("latest", "exits"),
    [
        ([1.15], 0),  # it may be an outlier
        ([2], 4),
        ([2, 2], 1),
        ([2, 3], 1),
        ([2] * 5, 1),
        ([2] * 6, 0),  # it is no longer news
        ([2, 1, 2], 0),  # such outliers are known
        ([2, 2, 2, 1, 1], 0),  # it was fixed
        ([3, 3, 3, 2, 2], 1),  # but only in part
        ([0.5, 0.5], 0),
    ],
)
def test_only_a_recent_slowdown_that_held_fails(slowdiff, latest, exits):
    history = slowdiff.json("history", *write_series(slowdiff, [1] * 10 + latest), exits=exits)
    assert history["cases"][0]["recent_slowdown"] == (exits == 1)
    assert history["cases"][1]["changes"] == []


def test_index_counts_files_that_lack_the_case(slowdiff):
    history = slowdiff.json("history", *write_series(slowdiff, [1, None, 1, 1.5, 1.5]), exits=1)
    assert changes(history) == [(3, approx(1.5, rel=0.02))]
    assert history["cases"][0]["values"][1] is None


def test_a_scenarios_threshold_holds_unless_overridden(slowdiff):
    files = write_series(slowdiff, [1] * 6 + [1.2] * 3, threshold=0.3)
    assert changes(slowdiff.json("history", *files)) == []
    assert len(changes(slowdiff.json("history", *files, "--threshold", "10%", exits=1))) == 1


def test_a_falling_rate_is_a_slowdown_and_the_new_machine_is_named(slowdiff):
    files = []
    for index, (rate, cpu) in enumerate([(900, "old")] * 4 + [(600, "new")] * 2):
        measured = case(f"build-{index}/sort", [1], counters={"items_per_second": rate})
        files.append(
            slowdiff.write(f"{index}.json", report(measured, environment={"cpu.model": cpu}))
        )
    history = slowdiff.json("history", *files, "--metric", "items_per_second", exits=1)
    assert changes(history) == [(4, approx(2 / 3))]
    assert any("4.json: cpu.model: old -> new" in note for note in history["notes"])
    error = slowdiff("history", *files, "--metric", "item_per_second", exits=2).stderr
    assert 'did you mean "items_per_second"' in error


def write_runs(slowdiff, *runs):
    """A run is the time of `sort`, "failed", or None where the suite lacks it."""
    files = []
    for index, run in enumerate(runs):
        cases = [case("steady", [1])]
        if run == "failed":
            cases.insert(
                0, case("sort", status="failed", reason=f"crash {index}: API_KEY=hunter22")
            )
        elif run:
            cases.insert(0, case("sort", [run]))
        files.append(slowdiff.write(f"{index}.json", report(*cases)).name)
    return files


@pytest.mark.parametrize(
    ("runs", "since", "exits"),
    [
        ([1] * 6 + ["failed"] * 4, 6, 3),
        ([1, "failed", 1, "failed"], 3, 3),
        (["failed"] * 8, 0, 3),
        ([1, 1, "failed", None, "failed", None], 2, 3),
        ([1, 1, "failed", "failed", 1], None, 0),  # it was fixed
        ([1, 1, "failed"] + [None] * 5, None, 0),  # it was removed
        ([1] * 6 + [2, 2, "failed"], 8, 1),
    ],
)
def test_a_case_that_still_fails_exits_3(slowdiff, runs, since, exits):
    history = slowdiff.json("history", *write_runs(slowdiff, *runs), exits=exits)
    assert history["cases"][0].get("failed", {}).get("index") == since
    assert "failed" not in history["cases"][1]


def test_a_failure_ends_a_series_of_lone_cases_and_hides_no_wrong_metric(slowdiff):
    runs = [case("v1/sort", [1]), case("v2/sort", [1])]
    runs += [case(f"v{n}/sort", status="failed", reason=f"crash {n}") for n in (3, 4)]
    files = [slowdiff.write(f"{i}.json", report(run)) for i, run in enumerate(runs)]
    (series,) = slowdiff.json("history", *files, exits=3)["cases"]
    assert series["failed"] == {"index": 2, "reason": "crash 4"}
    assert "no metric" in slowdiff("history", *files, "--metric", "bytes", exits=2).stderr


@pytest.mark.parametrize("output", ["table", "markdown", "junit", "html"])
def test_every_format_shows_a_failure_and_a_last_jump(slowdiff, output):
    files = write_runs(slowdiff, *[1] * 8, 10, "failed", "failed")
    slowdiff("history", *files, "-o", "history.json", exits=3)
    stored = (slowdiff.folder / "history.json").read_text()
    assert json.loads(stored)["cases"][0]["unconfirmed"] == {"index": 8, "ratio": approx(10)}
    assert "hunter22" not in stored
    shown = slowdiff("show", "history.json", "--format", output).stdout
    for words in "failed since run 9", "crash 10", "unconfirmed until":
        assert words in shown
    assert ("<error " in shown) == (output == "junit")


@pytest.mark.parametrize(
    ("last", "state", "exits"), [(1.15, "unconfirmed", 0), (10, "unresolved", 4)]
)
def test_a_last_jump_is_not_called_steady(slowdiff, last, state, exits):
    files = write_runs(slowdiff, *[1] * 8, last)
    assert f"1 {state}, 1 steady" in slowdiff("history", *files, exits=exits).stdout
    slowdiff("history", *files, "--fail-on=none")


def test_a_case_that_vanishes_fails_in_that_run_alone(slowdiff):
    files = write_runs(slowdiff, *[1] * 8, None, None)
    assert "sort: removed" in slowdiff("history", *files[:-1], exits=4).stderr
    slowdiff("history", *files)


def test_a_last_run_that_wrote_nothing_does_not_pass(slowdiff):
    write_runs(slowdiff, *[1] * 8)
    slowdiff.write("8.json", report())
    slowdiff("history", ".", exits=(2, 4))


@pytest.mark.parametrize(
    ("counts", "exits"), [([0] * 7 + [5] * 3, 1), ([0] * 9 + [5], 4), ([5] * 7 + [0] * 3, 0)]
)
def test_zero_is_a_level_like_any_other(slowdiff, counts, exits):
    for index, count in enumerate(counts):
        slowdiff.write(f"{index}.json", report(case("a", [1], counters={"allocs/op": count})))
    shown = slowdiff("history", ".", "--metric=allocs/op", exits=exits).stdout
    assert ("from 0 " if exits else "to 0 ") in shown.split("runs count from 0")[1]


def test_a_real_series(slowdiff, public_data):
    series = json.loads((public_data / "series" / "tigerbeetle.json").read_text())
    values = enumerate(series["values"])
    files = [slowdiff.write(f"{i}.json", report(case("load", [value]))) for i, value in values]
    found = {index for index, _ in changes(slowdiff.json("history", *files))}
    assert found - set(series["also_acceptable"]) == set(series["change_points"])
