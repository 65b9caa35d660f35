"""Nsight Compute's exports, from recordings of planted faults."""

from __future__ import annotations

import csv
import io
import re
from pathlib import Path
from typing import Any, Callable

import pytest
from conftest import ROOT, Slowdiff
from pytest import approx

FIXTURES = ROOT / "tests" / "fixtures" / "imports"
CAUSES = {
    "scale": "uncoalesced_access",
    "transpose": "bank_conflicts",
    "mix": "spills",
    "polynomial": "fp64_pipe",
    "branch": "divergence",
    "copy/block=128/grid=32768": "occupancy",
    "copy/block=256/grid=32": "occupancy",
    "smooth": "instructions",
    "histogram": None,  # contended atomics, which none of these counters shows
}
TIME = "gpu__time_duration.sum"


def export(page: str, side: str) -> Path:
    return FIXTURES / f"nsight_compute_{page}_{side}.csv"


def raw_page(*launches: dict[str, object], unit: str = "us") -> str:
    """Each launch has the same keys: metrics, or `Kernel Name` and `Grid Size`."""
    fixed = {"Process ID": 7, "Kernel Name": "k(float *)", "Grid Size": "(512, 1, 1)"}
    rows = [{"ID": number, **fixed, **launch} for number, launch in enumerate(launches)]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), quoting=csv.QUOTE_ALL)
    writer.writeheader()
    writer.writerows([{TIME: unit}, *rows])
    return text.getvalue()


def compare(slowdiff: Slowdiff, base: str, head: str, exits: int) -> Any:
    files = slowdiff.write("base.csv", base), slowdiff.write("head.csv", head)
    (case,) = slowdiff.json("diff", *files, exits=exits)["cases"]
    return case


def causes_of(case: Any) -> list[str]:
    return [f["evidence"]["cause"] for f in case["findings"] if f["kind"] == "gpu_counter"]


@pytest.mark.parametrize(("page", "kernels"), [("raw", 9), ("details", 4)])
def test_each_fault_has_its_counter_alone(slowdiff: Slowdiff, page: str, kernels: int) -> None:
    sides = export(page, "base"), export(page, "head")
    cases = slowdiff.json("diff", *sides, exits=1)["cases"]
    assert len(cases) == kernels
    for case in cases:
        assert case["verdict"] == "slower"
        assert causes_of(case) == list(filter(None, [CAUSES[case["id"]]])), case["id"]
    # The raw pages have other units: us and ms.
    (mix,) = (case for case in cases if case["id"] == "mix")
    assert (mix["base"], mix["head"]) == approx((41.92e-6, 1.1072e-3), rel=0.003)
    for case in slowdiff.json("diff", *reversed(sides))["cases"]:
        assert case["verdict"] == "faster" and len(causes_of(case)) == (case["id"] != "histogram")


def test_a_counter_that_cannot_account_for_the_time_is_no_cause(slowdiff: Slowdiff) -> None:
    def page(microseconds: int, conflicts: int) -> str:
        name = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"
        return raw_page({TIME: microseconds, name: conflicts})

    assert compare(slowdiff, page(100, 0), page(100, 20_000_000), 0)["findings"] == []
    assert causes_of(compare(slowdiff, page(100, 0), page(200, 20_000), 1)) == []
    assert causes_of(compare(slowdiff, page(100, 20_000_000), page(200, 0), 1)) == []
    assert causes_of(compare(slowdiff, page(100, 0), page(200, 20_000_000), 1)) != []


def test_its_time_is_called_kernel_time(slowdiff: Slowdiff) -> None:
    sides = [slowdiff.write(f"{time}.csv", raw_page({TIME: time})) for time in (50, 120)]
    shown = slowdiff("diff", *sides, exits=1).stdout
    assert "kernel time" in shown and "wall" not in shown
    assert slowdiff.json("diff", *sides, "--metric", "wall", exits=1)["metric"] == "wall"


def test_fewer_cache_hits(slowdiff: Slowdiff) -> None:
    sides = (raw_page({TIME: t, "lts__t_sector_hit_rate.pct": h}) for t, h in ((50, 90), (120, 40)))
    (found,) = compare(slowdiff, *sides, exits=1)["findings"]
    assert found["message"] == "L2 cache hits 90% -> 40%"


def test_launches_are_samples_and_lone_kernels_pair_whatever_their_names(
    slowdiff: Slowdiff,
) -> None:
    base = raw_page(*({TIME: time} for time in (100, 101, 99, "nan", 100)))
    head = raw_page(*({"Kernel Name": "_Z1jPf", TIME: time} for time in (130, 131, 129, 130)))
    case = compare(slowdiff, base, head, 1)
    assert (case["id"], case["base_id"], case["ratio"]) == ("j", "k", approx(1.3))
    assert "--set full" in case["findings"][0]["message"]


def test_work_split_into_more_launches_is_not_faster(slowdiff: Slowdiff) -> None:
    parts = raw_page(*[{"Grid Size": "(2, 1, 1)", TIME: 3}] * 256)
    case = compare(slowdiff, raw_page({TIME: 100}), parts, 4)
    assert case["verdict"] == "inconclusive" and case["suspect"]


def in_locale(grouper: str, decimal: str) -> Callable[[str], str]:
    """As ncu does it: numbers with six decimals, and the capability, keep their point."""

    def respell(match: re.Match[str]) -> str:
        return match[0].translate({ord(","): grouper, ord("."): decimal})

    return lambda text: re.sub(r'"\d{1,3}(,\d{3})*(\.\d\d)?"', respell, text)


def through_a_spreadsheet(text: str) -> str:
    def cell_of(cell: str) -> str:
        is_number = re.fullmatch(r"[\d,]+(\.\d+)?", cell)
        return f"{float(cell.replace(',', '')):.15g}".replace(".", ",") if is_number else cell

    saved = io.StringIO()
    csv.writer(saved, delimiter=";").writerows(
        map(cell_of, r) for r in csv.reader(io.StringIO(text))
    )
    return "\ufeff" + saved.getvalue()


SPELLINGS: dict[str, Callable[[str], str]] = {
    "German": in_locale(".", ","),
    "French": in_locale("\u202f", ","),
    "Swiss": in_locale("'", "."),
    "C": in_locale("", "."),
    "spreadsheet": through_a_spreadsheet,
    "log": lambda text: f'==PROF== Connected\n{{"loss": 1}}\n1,2,3,4 "\n{text}==PROF== Done\n7\n',
}


@pytest.mark.parametrize("page", ["raw", "details"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_it_reads_as_it_is_saved(slowdiff: Slowdiff, page: str, spelling: str) -> None:
    clean = export(page, "base")
    saved = slowdiff.write("saved.csv", SPELLINGS[spelling](clean.read_text()))
    assert slowdiff.json("show", saved) == slowdiff.json("show", clean)


@pytest.mark.parametrize("written", ["400,800", "400.800", "400800"])
def test_three_digits_after_a_mark_are_a_group(slowdiff: Slowdiff, written: str) -> None:
    file = slowdiff.write("a.csv", raw_page({TIME: written, "a__b": "0.000000"}, unit="nsecond"))
    assert slowdiff.json("show", file)["cases"][0]["seconds"]["median"] == approx(400.8e-6)


def test_bad_exports_name_the_place_and_the_fix(slowdiff: Slowdiff) -> None:
    whole = export("raw", "base").read_text()
    for text, said in (
        (whole[:-2], "a.csv:11: the file ends inside quotes"),
        (whole[: whole.rindex('","') + 1], "a.csv:11: the row has"),
        (whole.splitlines()[0], "holds no launch"),
        (whole.replace(TIME, "other__time"), "add gpu__time_duration.sum"),
        (raw_page({TIME: "soon"}), 'launch 0: its gpu__time_duration.sum is "soon"'),
        (raw_page({TIME: 3}, unit="cycle"), 'the unit "cycle"'),
        ("==PROF== Connected to process 7\n==WARNING== No kernels\n", "profiled a kernel"),
    ):
        assert said in slowdiff("show", slowdiff.write("a.csv", text).name, exits=2).stderr


def test_a_run_that_ended_in_an_error_does_not_pass(slowdiff: Slowdiff) -> None:
    page = raw_page({TIME: 100})
    compare(slowdiff, page, "==ERROR== LaunchFailed\n" + page, exits=4)


def test_a_report_is_read_through_ncu(slowdiff: Slowdiff) -> None:
    slowdiff.write("a.ncu-rep", "NVR\0")
    env = {"SLOWDIFF_MODULE_DIR": str(slowdiff.folder)}
    script = f'#!/bin/sh\n[ "$1" = --import ] && [ -f "$2" ] && cat "{export("raw", "base")}"'
    slowdiff.write("ncu", script).chmod(0o755)
    assert len(slowdiff.json("show", "a.ncu-rep", env=env)["cases"]) == 9

    slowdiff.write("ncu", "#!/bin/sh\necho '==ERROR== Too new'\nexit 1")
    error = slowdiff("show", "a.ncu-rep", env=env, exits=2).stderr
    assert "Too new" in error and "ncu --import FILE --csv --page raw" in error
