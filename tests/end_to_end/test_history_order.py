"""A history that is read in the wrong order hides a slowdown, or shows it as a gain."""

import pytest
from stored_files import case, report


def write_runs(slowdiff, names, dates=None):
    """The last three are twice as slow."""
    for index, name in enumerate(names):
        time = (2 if index >= len(names) - 3 else 1) + index % 3 / 1000
        environment = {"run.time": dates[index]} if dates else {}
        slowdiff.write(name, report(case("a", [time]), environment=environment))
    return names


@pytest.mark.parametrize("pattern", ["run-{}.json", "{}/r.json", "v1.{}.0.json", "n/{}_x86.json"])
def test_a_shells_order_is_fixed_by_the_numbers(slowdiff, pattern):
    names = write_runs(slowdiff, [pattern.format(n) for n in range(1, 15)])
    assert slowdiff.json("history", *sorted(names), exits=1)["files"] == names


def test_newest_first_is_refused_unless_the_order_is_vouched_for(slowdiff):
    names = write_runs(slowdiff, [f"run-{n}.json" for n in range(1, 15)])[::-1]
    assert "run-13.json is out of order" in slowdiff("history", *names, exits=2).stderr
    assert slowdiff.json("history", *names, "--order=given")["files"] == names


def test_dates_in_the_runs_are_checked_and_can_sort_them(slowdiff):
    dates = [f"2025-03-{day}T01:00:00+02:00" for day in range(10, 20)]
    names = write_runs(slowdiff, [f"{letter}.json" for letter in "qwertyuiop"], dates)
    slowdiff("history", *names, exits=1)
    assert "--order date" in slowdiff("history", *sorted(names), exits=2).stderr
    assert slowdiff.json("history", *sorted(names), "--order=date", exits=1)["files"] == names


@pytest.mark.parametrize(
    "names",
    [
        [f"{day:02}-{month:02}-2025.json" for month in (1, 2) for day in (1, 8, 15, 22)],
        [f"{month}.json" for month in ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug"]],
        [f"bench-{n * 0x9E3779B1 % 2**28:07x}.json" for n in range(1, 9)],
    ],
    ids=["day first", "months", "commits"],
)
def test_sorted_names_that_tell_no_order_are_refused(slowdiff, names):
    slowdiff("history", *write_runs(slowdiff, names), exits=1)
    assert "tell no order" in slowdiff("history", *sorted(names), exits=2).stderr
