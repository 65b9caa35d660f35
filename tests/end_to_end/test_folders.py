"""Folders of results, given to show, diff and history."""

import json
import shutil

import pytest
from stored_files import IMPORTS, by_id, case, google_benchmark, near, report, rows


def test_a_folder_is_the_union_of_its_files(slowdiff):
    slowdiff.write("run/a.json", google_benchmark(rows("sort", near(10)), rows("hash", near(5))))
    slowdiff.write("run/b.json", google_benchmark(rows("sort", near(12))))
    shutil.copytree(IMPORTS / "criterion", slowdiff.folder / "run/criterion")
    (slowdiff.folder / "run/latest.json").symlink_to("b.json")
    cases = by_id(slowdiff.json("show", "run"))
    processes = {key: len(each["processes"]) for key, each in cases.items()}
    assert processes == {"sort": 2, "hash": 1, "sort/ints/8": 1, "fib: 20": 1}


def test_summaries_become_one_sample_a_process(slowdiff):
    text = (IMPORTS / "catch2_v2.xml").read_text()
    for side, mean in [("base", 40000), ("head", 48000)]:
        for run in range(5):
            slowdiff.write(f"{side}/{run}.xml", text.replace("40000", str(mean + 10 * run)))
    assert len(slowdiff.json("show", "base")["cases"][0]["processes"]) == 5
    diff = slowdiff.json("diff", "base", "head", exits=1)
    assert diff["cases"][0]["ratio"] == pytest.approx(1.2, rel=0.01)


def test_a_failure_in_one_file_fails_the_case(slowdiff):
    slowdiff.write("run/a.json", report(case("sort", near(1))))
    slowdiff.write("run/b.json", report(case("sort", status="failed", reason="crash")))
    assert slowdiff.json("show", "run")["cases"][0]["reason"] == "crash"


def test_other_files_are_left_out_and_named(slowdiff):
    slowdiff.write("run/a.json", report(case("sort", near(1))))
    for name, text in [("notes.txt", "hi"), ("meta.json", "{}"), ("old/a", ""), (".lock", "")]:
        slowdiff.write(f"run/{name}", text)
    for command in (["show", "run"], ["diff", "run", "run/a.json"]):
        assert "meta.json, notes.txt, old/." in slowdiff.json(*command)["notes"][-1]


@pytest.mark.parametrize("kept", [0, 20, -5])
def test_a_damaged_result_is_an_error(slowdiff, kept):
    text = json.dumps(google_benchmark(rows("sort", near(10))))
    slowdiff.write("run/a.json", text)
    slowdiff.write("run/b.json", text[:kept])
    assert "run/b.json" in slowdiff("show", "run", exits=2).stderr


@pytest.mark.parametrize("command", ["show", "history"])
def test_a_folder_without_results_is_refused(slowdiff, command):
    slowdiff.write("run/notes.txt", "hi")
    assert "only notes.txt" in slowdiff(command, "run", exits=2).stderr


@pytest.mark.parametrize("path", ["nightly/run-{}.json", "nightly/run-{}/a.json"])
def test_one_folder_holds_the_runs_of_a_history(slowdiff, path):
    for night in range(12):
        slowdiff.write(path.format(night), report(case("sort", near(1 if night < 9 else 2))))
    slowdiff.write("nightly/README", "hi")
    history = slowdiff.json("history", "nightly", exits=1)
    assert history["cases"][0]["values"] == pytest.approx([1] * 9 + [2] * 3)
    assert "README" in history["notes"][-1]


def test_criterion_folders_are_one_run_each(slowdiff):
    for night in "abc":
        shutil.copytree(IMPORTS / "criterion", slowdiff.folder / "nightly" / night)
    assert len(slowdiff.json("history", "nightly")["files"]) == 3
    assert len(slowdiff.json("history", "nightly/a", "nightly/b")["files"]) == 2
    assert len(slowdiff.json("history", "nightly/a")["files"]) == 1


def test_commit_hashes_give_a_history_no_order(slowdiff):
    for name in ("9fe01ab2", "0c4d5e6f"):
        slowdiff.write(f"runs/{name}.json", report(case("sort", near(1))))
    assert "oldest first" in slowdiff("history", "runs", exits=2).stderr
