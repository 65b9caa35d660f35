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
        ([2], 0),  # it may be an outlier
        ([2, 2], 1),
        ([2, 3], 1),
        ([2] * 5, 1),
        ([2] * 6, 0),  # it is no longer news
        ([2, 1, 2], 0),
        ([2, 2, 2, 1, 1], 0),  # it was mended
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


def test_a_real_series(slowdiff, public_data):
    series = json.loads((public_data / "series" / "tigerbeetle.json").read_text())
    values = enumerate(series["values"])
    files = [slowdiff.write(f"{i}.json", report(case("load", [value]))) for i, value in values]
    found = {index for index, _ in changes(slowdiff.json("history", *files))}
    assert found - set(series["also_acceptable"]) == set(series["change_points"])
