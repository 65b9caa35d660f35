"""Memory and counts beside time. Sizes and counts do not depend on the machine's load."""

import json
import shutil
import subprocess
import sys

import pytest

BUDGET = ("--budget", "1s", "--threshold", "wall=1000%")
C = """#include <stdlib.h>
#include <string.h>
void* volatile kept;
volatile long sum;
int main(int count, char** words) {
  memset(kept = malloc(20 << 20), 1, 20 << 20);
  for (int i = 0; i < 100000; ++i) sum += i;
  /* added */
  return 0;
}
"""
needs_valgrind = pytest.mark.skipif(not shutil.which("valgrind"), reason="Valgrind is missing")


def programs(slowdiff, added, *flags):
    for side, text in (("base", C), ("head", C.replace("/* added */", added))):
        source = slowdiff.write(f"{side}/main.c", text)
        subprocess.run(
            ["cc", "-O1", "-g", *flags, source, "-o", source.with_suffix("")], check=True
        )
    return "base/main", "head/main"


def modules(slowdiff, text, added):
    slowdiff.write("base/m.py", text)
    slowdiff.write("head/m.py", text.replace("pass", added))
    sides = ("--base=env.PYTHONPATH=base", "--head=env.PYTHONPATH=head")
    return (f"--python={sys.executable}", "--setup=import m", "--stmt=m.step()", *sides)


def line_of(finding):
    return finding["source"]["file"], finding["source"]["line"]


def report(seconds=1.0, mebibytes=100, **fields):
    process = {"samples": [seconds], "peak_memory_bytes": mebibytes << 20}
    case = {"id": "a", "processes": [process] * 5, **fields}
    return {"format": "slowdiff.report", "version": 1, "cases": [case]}


def test_more_memory_fails_the_gate_at_its_line_and_is_never_called_slower(slowdiff):
    sides = programs(slowdiff, "memset(kept = malloc(30 << 20), 1, 30 << 20);")
    shown = slowdiff("ab", *BUDGET, *sides, "-o", "d.json", exits=1).stdout
    assert shown.startswith("Verdict: more memory")
    assert "slower" not in shown.lower()
    memory = json.loads((slowdiff.folder / "d.json").read_text())["cases"][0]["metrics"]["memory"]
    assert (memory["findings"][0]["kind"], line_of(memory["findings"][0])) == (
        "changed_code",
        ("main.c", 8),
    )
    assert slowdiff("show", "d.json").stdout == shown
    slowdiff("ab", *BUDGET, "--metric=wall", "--no-explain", *sides)
    slowdiff("ab", *BUDGET, "--threshold=memory=300%", "--no-explain", *sides)


def test_stored_reports_name_the_line_behind_memory(slowdiff):
    for side in programs(slowdiff, "memset(kept = malloc(30 << 20), 1, 30 << 20);"):
        slowdiff("run", "--budget=0.3s", "-o", side + ".json", "--", side)
    (case,) = slowdiff.json("diff", "--metric=memory", "base/main.json", "head/main.json", exits=1)[
        "cases"
    ]
    assert line_of(case["findings"][0]) == ("main.c", 8)


def test_a_leak_is_named_and_a_larger_temporary_is_not(slowdiff):
    text = (
        "import time\nkept = []\ndef step():\n"
        "    b'x' * (len(kept) * 0 + 4_000_000)\n    pass\n    time.sleep(0.001)\n"
    )
    sides = modules(slowdiff, text, "kept.append(bytearray(50_000))")
    (case,) = slowdiff.json("ab", "--threshold=wall=1000%", *sides, exits=1)["cases"]
    (leak,) = case["metrics"]["memory"]["findings"]
    assert (leak["kind"], line_of(leak)) == ("leak", ("m.py", 5))
    assert 40_000 < leak["evidence"]["bytes_per_call"] < 60_000


def test_set_up_is_shown_and_gated_only_if_named(slowdiff):
    sides = modules(
        slowdiff, "import time\npass\ndef step(): time.sleep(0.001)\n", "time.sleep(0.3)"
    )
    assert "set-up: " in slowdiff("ab", "--no-explain", "--threshold=wall=1000%", *sides).stdout
    slowdiff("ab", "--no-explain", "--metric=setup", *sides, exits=1)


def test_allocations_are_counted_per_call_with_their_line(slowdiff):
    sides = modules(
        slowdiff, "def step(size=1000):\n    bytes(size)\n    pass\n", "bytes(size); bytes(size)"
    )
    (case,) = slowdiff.json("ab", "--metric=allocations", *sides, exits=1)["cases"]
    assert case["head"] == pytest.approx(3 * case["base"], rel=0.01)
    assert line_of(case["findings"][0]) == ("m.py", 3)
    assert not case["metrics"]["wall"]["gated"]


def test_the_allocations_of_a_static_program_do_not_pass(slowdiff):
    sides = programs(slowdiff, "", "-static")
    assert (
        "linked statically"
        in slowdiff("ab", *BUDGET[:2], "--metric=allocations", *sides, exits=3).stdout
    )


@needs_valgrind
def test_stored_counts_show_a_small_change_at_its_line(slowdiff):
    base, head = programs(slowdiff, "for (int i = 0; i < 20000; ++i) sum -= i;")
    for name, side in (("base", base), ("again", base), ("head", head)):
        slowdiff("run", "--budget=0.1s", "--metric=instructions", "-o", f"{name}.json", "--", side)
    flags = ("--metric=instructions", "--threshold=0.1%", "base.json")
    assert slowdiff.json("diff", *flags, "again.json")["verdict"] == "same"
    (case,) = slowdiff.json("diff", *flags, "head.json", exits=1)["cases"]
    assert line_of(case["findings"][0]) == ("main.c", 8)


def counted(count, instrument="one", deviation=0):
    summary = {"mean": count, "stddev": deviation, "count": 6}
    return report(summaries={"instructions": summary}, instruments={"instructions": instrument})


@pytest.mark.parametrize(
    ("head", "word"),
    [
        (counted(1e6, "another"), "suspect"),
        (counted(1e6, deviation=3e4), "unresolved"),
        (report(), "lost"),
    ],
)
def test_counts_that_cannot_tell_do_not_pass(slowdiff, head, word):
    slowdiff.write("base.json", counted(1e6))
    slowdiff.write("head.json", head)
    flags = ("--metric=wall,instructions", "--threshold=instructions=0.1%")
    assert word in slowdiff("diff", *flags, "base.json", "head.json", exits=4).stdout


def test_memory_has_a_floor_and_stays_out_of_sight_unless_it_moves(slowdiff):
    for name, mebibytes in (("a", 4), ("b", 10), ("c", 14)):
        slowdiff.write(f"{name}.json", report(mebibytes=mebibytes))
    assert "memory" not in slowdiff("diff", "a.json", "b.json").stdout
    for form in ("table", "markdown", "junit", "html"):
        assert (
            "more memory" in slowdiff("diff", "--format", form, "a.json", "c.json", exits=1).stdout
        )


def test_history_gates_memory_too(slowdiff):
    files = [
        slowdiff.write(f"{n}.json", report(1 + n % 2 / 100, 100 if n < 6 else 150))
        for n in range(9)
    ]
    assert "more memory from run 6" in slowdiff("history", *files, exits=1).stdout
    slowdiff("history", "--metric=wall", *files)


def test_wrong_lists_and_thresholds_are_refused(slowdiff):
    assert "memory" in slowdiff("ab", "--metric=wall,memroy", "true", "true", exits=2).stderr
    assert "not compared" in slowdiff("ab", "--threshold=cpu=1%", "true", "true", exits=2).stderr


@needs_valgrind
def test_a_built_in_is_counted_per_call_without_its_start(slowdiff):
    def count(size):
        settings = ("device=cpu", "object=string", "method=bulk", f"bytes={size}")
        flags = ("--metric=instructions", "--no-explain", "--budget=0.1s")
        report = slowdiff.json("run", "serialize", *flags, *(f"--set={one}" for one in settings))
        return report["cases"][0]["counters"]["instructions"]

    assert 0 < count(100) < 100_000


def test_bisect_finds_the_commit_that_took_more_memory(slowdiff):
    def git(*words):
        who = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        return subprocess.check_output(
            ["git", *who, *words], cwd=slowdiff.folder, text=True
        ).strip()

    git("init", "-q")
    commits = []
    for number in range(5):
        slowdiff.write("job.py", f"b'x' * int({60e6 if number >= 2 else 1e6})  # {number}")
        git("add", ".")
        git("commit", "-qm", str(number))
        commits.append(git("rev-parse", "HEAD"))
    flags = (*BUDGET, "--no-explain", "--git", f"{commits[0]}..HEAD")
    assert slowdiff.json("bisect", *flags, "--", sys.executable, "job.py")["commit"] == commits[2]
