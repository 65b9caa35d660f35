"""-o replaces only slowdiff's own output, and never a result with nothing."""

import json
from pathlib import Path

import pytest
import sample_documents as samples
from conftest import Slowdiff

QUICK = ("--budget", "20ms", "--warmup", "0", "--no-explain")
FILES = ("r.json", "r.md", "r.xml", "r.html")
ALL_FORMATS = tuple(word for name in FILES for word in ("-o", name))


def report(slowdiff: Slowdiff, name: str) -> Path:
    return slowdiff.write(name, samples.report_of([samples.case("a", 1e-3)]))


def contents(slowdiff: Slowdiff) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in slowdiff.folder.rglob("*") if path.is_file()}


def refusal(slowdiff: Slowdiff, *args: str, exits: int = 2, **options: object) -> str:
    before = contents(slowdiff)
    said = slowdiff(*args, exits=exits, **options).stderr
    assert contents(slowdiff) == before
    return said


@pytest.mark.parametrize(
    "args",
    [
        ("run", "-o", "base/r.json", "--", "cat", "base/r.json"),
        ("run", "-o", "base/r.json", "--", "dd if=./base/r.json | wc"),
        ("run", "-o", "base/r.json", "--stmt", "open('base/r.json')"),
        ("ab", "-o", "base/r.json", "true", "wc <base/r.json"),
        ("trace", "-o", "base/r.json", "--", "cat", "base/r.json"),
        ("diff", "base", "head", "-o", "base/r.json"),
        ("history", "base", "-o", "base/r.json"),
    ],
)
def test_an_input_is_refused(slowdiff: Slowdiff, args: tuple[str, ...]) -> None:
    for name in ("base/r.json", "head/r.json"):
        report(slowdiff, name)
    assert "overwrite an input" in refusal(slowdiff, *args)


def test_standard_input_is_an_input(slowdiff: Slowdiff) -> None:
    with report(slowdiff, "r.json").open() as file:
        assert "an input" in refusal(slowdiff, "show", "-", "-o", "r.json", stdin=file)


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.json", "[1]"), ("a.md", "### Notes"), ("a.xml", "<project/>"), ("a.html", "<p>")],
)
def test_other_data_is_refused(slowdiff: Slowdiff, name: str, text: str) -> None:
    slowdiff.write(name, text)
    assert "did not write" in refusal(slowdiff, "run", "-o", name, "--", "touch", "ran")


def test_what_the_workload_writes_meanwhile_stays(slowdiff: Slowdiff) -> None:
    args = ("run", *QUICK, "-o", "r.json", "--", "echo [1] >r.json")
    said = slowdiff(*args, exits=2, env={"TMPDIR": str(slowdiff.folder)}).stderr
    assert (slowdiff.folder / "r.json").read_text() == "[1]\n"
    assert "kept in" in said


@pytest.mark.parametrize("kind", ["report", "diff", "history", "bisection"])
def test_our_own_output_is_replaced(slowdiff: Slowdiff, kind: str) -> None:
    slowdiff("show", slowdiff.write("old.json", getattr(samples, kind)()), *ALL_FORMATS)
    before = contents(slowdiff)
    slowdiff("show", report(slowdiff, "old.json"), *ALL_FORMATS)
    assert all(before[path] != text for path, text in contents(slowdiff).items())


def test_a_history_may_be_kept_beside_its_runs(slowdiff: Slowdiff) -> None:
    for run in range(3):
        report(slowdiff, f"runs/{run}.json")
    for _ in range(2):
        slowdiff("history", "runs", "-o", "runs/all.json", "-o", "runs/all.html")


def test_no_result_replaces_no_good_report(slowdiff: Slowdiff) -> None:
    slowdiff("show", report(slowdiff, "good.json"), *ALL_FORMATS)
    for args, code in [
        (("run", *QUICK, *ALL_FORMATS, "--", "false"), 3),
        (("ab", *QUICK, *ALL_FORMATS, "false", "false"), 3),
        (("list", "-o", "r.json"), 2),
    ]:
        assert "the old file stays" in refusal(slowdiff, *args, exits=code)


def test_a_failure_replaces_a_failure_or_a_stale_verdict(slowdiff: Slowdiff) -> None:
    for code in (1, 2):
        slowdiff("run", *QUICK, *ALL_FORMATS, "--", f"sh -c 'exit {code}'", exits=3)
    assert all(b"exit 2" in text for text in contents(slowdiff).values())
    slowdiff("show", slowdiff.write("old.json", samples.diff()), *ALL_FORMATS)
    slowdiff("ab", *QUICK, *ALL_FORMATS, "true", "false", exits=3)
    assert json.loads((slowdiff.folder / "r.json").read_text())["verdict"] == "failed"
