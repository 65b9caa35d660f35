"""Reading the SQLite export of Nsight Systems."""

import gzip
import sqlite3
from contextlib import closing

import pytest
from nsight_export import write_export
from pytest import approx


@pytest.mark.parametrize("text_ids", [True, False])
def test_steps_come_from_ranges_and_kernels_have_theirs(slowdiff, text_ids):
    export = write_export(slowdiff.folder / "a.sqlite", text_ids=text_ids)
    [case] = slowdiff.json("show", export)["cases"]
    assert case["processes"][0]["samples"] == approx([450e-6] * 6)
    [row] = [row for row in case["gpu"]["work"] if row["kind"] == "kernel"]
    assert (row["name"], row["range"], row["count"]) == ("blur(float*)", "filter", 6)
    assert not {"incomplete", "invalid_count"} & case["gpu"].keys()


def test_a_graph_that_is_one_row_counts_as_gpu_time(slowdiff):
    export = write_export(slowdiff.folder / "a.sqlite", graph=True)
    gpu = slowdiff.json("show", export)["cases"][0]["gpu"]
    assert (gpu["kernel_seconds"], "incomplete" in gpu) == (approx(6 * 400e-6), False)


def test_a_diff_tells_what_changed_in_the_launch(slowdiff):
    base = write_export(slowdiff.folder / "a.sqlite")
    head = write_export(slowdiff.folder / "b.sqlite", kernel_us=800, registers=96, steps=9)
    [case] = slowdiff.json("diff", base, head, "--metric", "kernel", exits=1)["cases"]
    assert case["ratio"] == approx(2)
    assert case["findings"][0]["evidence"]["launch"] == {"registers": {"base": 32, "head": 96}}


@pytest.mark.parametrize(
    ("knows_the_card", "words"),
    [(True, "local memory +192 B a thread"), (False, "local memory of all threads")],
)
def test_a_spill_is_read_from_the_total_of_local_memory(slowdiff, knows_the_card, words):
    base = write_export(slowdiff.folder / "a.sqlite")
    head = write_export(slowdiff.folder / "b.sqlite", kernel_us=800, local=192)
    for export in [] if knows_the_card else [base, head]:
        with closing(sqlite3.connect(export)) as database:
            database.execute("DROP TABLE TARGET_INFO_GPU")
    [case] = slowdiff.json("diff", base, head, "--metric", "kernel", exits=1)["cases"]
    assert words in case["findings"][0]["message"]


def test_a_launch_that_failed_is_no_lost_record(slowdiff):
    export = write_export(slowdiff.folder / "a.sqlite", refused=True)
    gpu = slowdiff.json("show", export)["cases"][0]["gpu"]
    assert (gpu["kernel_count"], "incomplete" in gpu) == (6, False)


def test_history_reads_a_series_of_exports(slowdiff):
    lengths = [400] * 8 + [700] * 4
    files = [write_export(slowdiff.folder / f"{i:02}.sqlite", us) for i, us in enumerate(lengths)]
    [case] = slowdiff.json("history", *files, exits=1)["cases"]
    assert [change["index"] for change in case["changes"]] == [8]


@pytest.mark.parametrize("packed", [True, False])
def test_any_name_and_journal_mode_is_read_and_left_untouched(slowdiff, packed):
    export = write_export(slowdiff.folder / "50% of a?b#c.sqlite")
    with closing(sqlite3.connect(export)) as database:
        database.execute("PRAGMA journal_mode = WAL")
    if packed:
        export.write_bytes(gzip.compress(export.read_bytes()))
    before = export.read_bytes()
    assert slowdiff.json("show", export)["cases"][0]["gpu"]["kernel_count"] == 6
    assert (export.read_bytes(), list(slowdiff.folder.iterdir())) == (before, [export])


def test_a_file_that_was_cut_short_is_refused(slowdiff):
    export = write_export(slowdiff.folder / "a.sqlite")
    export.write_bytes(export.read_bytes()[:1500])
    error = " ".join(slowdiff("show", export.name, exits=2).stderr.split())
    assert "a.sqlite: SQLite cannot read it" in error


def test_a_report_of_nsight_s_own_says_how_to_export_it(slowdiff):
    slowdiff.write("a.nsys-rep", "NVIDIA Tegra Profiler Report 2025@3@1@90.\n")
    error = " ".join(slowdiff("show", "a.nsys-rep", exits=2).stderr.split())
    assert "nsys export --type sqlite" in error
