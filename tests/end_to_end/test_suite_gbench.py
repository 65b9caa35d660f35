"""Live suites of Google Benchmark, and through it what all harnesses share."""

import json
import signal
import subprocess

import pytest
from machine import need_ptrace
from processes import started, wait_until
from suite_programs import QUICK, built, compare, first_cause, verdicts
from test_ab import Repository

SPECIAL = "steady<a|b>[1.5] (x+y)* $HOME 'q' \\d{2}/manual_time"
STEADY, LAZY, UNRELIABLE = "steady/manual_time", "lazy/manual_time", "unreliable/manual_time"
TWINS = ["twin/manual_time", "twin/manual_time #2"]
MADE_UP = "--benchmark_filter=manual_time"
WARNING = "Warning: this is the time of a whole process of Google Benchmark"


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    flags = ("-O1", "-g", "-lbenchmark", "-pthread")
    return built(tmp_path_factory, "google_benchmark.cpp", *flags, needs="benchmark/benchmark.h")


def test_each_benchmark_gets_a_verdict(slowdiff, bench):
    line = f"{bench} {MADE_UP}"
    diff = slowdiff.json(
        "ab", f"EXTRA=old {line}", f"EXTRA=new FACTOR=1.3 TWIN=0.5 {line}", *QUICK, exits=1
    )
    cases = {case["id"]: case for case in diff["cases"]}
    assert verdicts(cases) == {
        **dict.fromkeys([STEADY, TWINS[0], LAZY, UNRELIABLE], "same"),
        SPECIAL: "slower",
        TWINS[1]: "faster",
        "old/manual_time": "removed",
        "new/manual_time": "added",
    }
    assert (cases[SPECIAL]["base"], cases[SPECIAL]["head"]) == pytest.approx((1e-4, 1.3e-4))


def test_a_live_suite_matches_the_harness_s_own_file(slowdiff, bench):
    words = [bench, "--benchmark_min_time=0.001", "--benchmark_out=own.json"]
    subprocess.run(words, cwd=slowdiff.folder, check=True, capture_output=True)
    own = (slowdiff.folder / "own.json").read_text()
    live = slowdiff.json("run", "--suite=gbench", *QUICK, "--", *words)["cases"]
    stored = slowdiff.json("show", "own.json")["cases"]
    for key in ("id", "scenario", "params"):
        assert [case.get(key) for case in live] == [case.get(key) for case in stored]
    assert live[0]["seconds"]["median"] == pytest.approx(1e-4)
    assert len(live[0]["processes"]) >= 5
    assert (slowdiff.folder / "own.json").read_text() == own


@pytest.mark.parametrize("start_ms", [0, 30])
@pytest.mark.parametrize(("fate", "reason"), [("crash", "SIGABRT"), ("error", "no disk")])
def test_one_that_fails_spares_the_others(slowdiff, bench, fate, reason, start_ms):
    """With a costly start, they share a process."""
    command = ["env", f"START_MS={start_ms}", bench, "--benchmark_filter=unreliable|steady<"]
    cases = compare(slowdiff, command, f"FATE={fate} FACTOR=2", *QUICK)
    assert verdicts(cases) == {SPECIAL: "slower", UNRELIABLE: "failed"}
    assert reason in cases[UNRELIABLE]["reason"]
    assert "CPU Caches" not in cases[UNRELIABLE]["reason"]


def test_one_that_hangs_times_out(slowdiff, bench):
    command = [bench, "--benchmark_filter=unreliable|steady/"]
    cases = compare(slowdiff, command, "FATE=hang", "--timeout=2s", *QUICK, exits=3)
    assert verdicts(cases) == {STEADY: "same", UNRELIABLE: "failed"}
    assert "timed out" in cases[UNRELIABLE]["reason"]


def test_a_side_that_cannot_start_fails_every_benchmark(slowdiff, bench):
    diff = slowdiff.json("ab", f"{bench} --benchmark_filter=twin", "./missing", *QUICK, exits=3)
    assert [(case["id"], case["verdict"]) for case in diff["cases"]] == [
        (t, "failed") for t in TWINS
    ]
    assert "cannot run ./missing" in diff["cases"][0]["reason"]


def test_a_cost_that_comes_once_does_not_turn_the_verdict_around(slowdiff, bench):
    command = [bench, "--benchmark_filter=lazy"]
    cases = compare(slowdiff, command, "FIRST=0.003 LAZY=0.5", "--budget=2s", "--no-explain")
    assert verdicts(cases) == {LAZY: "faster"}
    assert any("lengthened" in note for note in cases[LAZY]["notes"])


def test_the_cause_is_in_the_timed_loop(slowdiff, bench):
    command = [bench, "--benchmark_filter=real_work"]
    (case,) = compare(slowdiff, command, "STEPS=20000 SETUP_STEPS=1e6", "--budget=1s").values()
    assert first_cause(case)["evidence"]["function"] == "spin"
    assert not [s for s in case["stacks"] if any("benchmark::" in frame for frame in s["frames"])]


def test_a_fixed_count_is_repeated_for_the_probe_and_an_empty_loop_is_skipped(slowdiff, bench):
    command = ["env", "ODD_ONES=1", bench, "--benchmark_filter=counted"]
    (case,) = compare(slowdiff, command, "STEPS=20000", "--suite=gbench", "--budget=1s").values()
    assert first_cause(case)["evidence"]["function"] == "spin"
    command[-1] = "--benchmark_filter=emptied|steady/"
    assert (
        verdicts(compare(slowdiff, command, "A=1", *QUICK))["emptied/iterations:10/manual_time"]
        == "skipped"
    )


def test_system_calls_are_counted_per_iteration(slowdiff, bench):
    words = ["env", "CALLS=3", bench, "--benchmark_filter=real_work"]
    (case,) = slowdiff.json("run", "--suite=auto", "--budget=0.5s", "--", *words)["cases"]
    need_ptrace()
    # Before 1.8, Google Benchmark does not report the iterations by which it finds their number.
    assert 2 < case["profile"]["syscalls"]["getppid"] < 6


@pytest.mark.parametrize(
    "line",
    [
        "env -C sub A=1 ./bench {}",
        "cd sub && nice -n 1 ./bench {} >/dev/null 2>&1 | grep nothing",
        "./passes.sh {}",
        "sh passes.sh {}",
    ],
)
def test_wrapped_commands_are_recognised(slowdiff, bench, line):
    slowdiff.write("passes.sh", '#!/bin/sh\n"$(dirname "$0")/sub/bench" "$@"\n').chmod(0o755)
    (slowdiff.folder / "sub").mkdir()
    (slowdiff.folder / "sub" / "bench").symlink_to(bench)
    listed = slowdiff("list", "--suite", "auto", "--", line.format("--benchmark_filter=twin"))
    assert listed.stdout.splitlines() == TWINS


@pytest.mark.parametrize("named", [[], ["--name=b"]])
def test_run_stores_the_benchmarks_so_that_a_diff_sees_them(slowdiff, bench, named):
    for side, factor in (("base", "1"), ("head", "10")):
        words = ("-o", f"{side}.json", *named, *QUICK, "--", bench, "--benchmark_filter=steady<")
        slowdiff("run", *words, env={"FACTOR": factor})
    (case,) = slowdiff.json("diff", "base.json", "head.json", exits=1)["cases"]
    assert (case["id"], case["verdict"]) == (SPECIAL, "slower")


def test_a_scenario_is_a_suite_unless_it_says_otherwise(slowdiff, bench):
    scenario = {"command": f"{bench} --benchmark_filter=twin"}
    slowdiff.write("s.json", scenario)
    assert slowdiff("list", "s.json").stdout.splitlines() == TWINS
    slowdiff.write("s.json", {**scenario, "suite": "off"})
    assert slowdiff("list", "s.json").stdout == "s\n"


def test_a_harness_that_is_timed_as_a_process_is_suspect_unless_that_was_asked_for(slowdiff, bench):
    line = f"{bench} --benchmark_filter=matches_none"
    wide = ("--threshold=10000%", *QUICK)
    result = slowdiff("ab", line, line, *wide, "--format=json", exits=4)
    (case,) = json.loads(result.stdout)["cases"]
    assert case["suspect"]
    assert any(note.startswith(WARNING) for note in case["notes"])
    assert WARNING not in slowdiff("ab", line, line, "--suite=off", *wide).stdout

    for choice, code in (("auto", 4), ("off", 0)):
        slowdiff("run", f"--suite={choice}", "-o", "r.json", *QUICK, "--", line)
        slowdiff("diff", "r.json", "r.json", exits=code)


def test_other_uses_of_the_program_are_left_alone(slowdiff, bench):
    assert slowdiff("list", "--", "cksum", bench).stdout == f"cksum {bench}\n"


def test_wrong_use_is_refused(slowdiff, bench):
    assert 'did you mean "gbench"' in slowdiff("run", "--suite=gbnch", "--", bench, exits=2).stderr
    assert "needs a command" in slowdiff("run", "--suite=go", "overhead", exits=2).stderr
    assert "no benchmark of" in slowdiff("list", "--suite=gbench", "--", "true", exits=2).stderr
    slowdiff.write("s.json", {"kernel": "overhead", "suite": "auto"})
    assert 's.json:1: "suite"' in slowdiff("list", "s.json", exits=2).stderr
    slowdiff.write("s.json", {"command": "true", "suite": "gbnch"})
    error = slowdiff("list", "s.json", exits=2).stderr
    assert "s.json:1" in error and 'did you mean "gbench"' in error


def test_a_swept_scenario_tells_its_points_apart(slowdiff, bench):
    scenario = {"command": "./bench --benchmark_filter=steady/", "suite": "gbench"}
    slowdiff.write(
        "s.json", {**scenario, "before": f"ln -sf {bench} bench", "params": {"n": [1, 2]}}
    )
    assert slowdiff("list", "s.json").stdout.split() == [f"s/n={n}/{STEADY}" for n in (1, 2)]


def test_shards_part_the_benchmarks_of_both_sides_alike(slowdiff, bench):
    sides = (f"{bench} {MADE_UP}", f"EXTRA=a FACTOR=2 {bench} {MADE_UP}")
    for index in (1, 2, 3):
        slowdiff("ab", *sides, f"--shard={index}/3", "-o", f"{index}.json", *QUICK, exits=(0, 1))
    merged = slowdiff.json("merge", "1.json", "2.json", "3.json", exits=(0, 1))
    assert sorted(case["verdict"] for case in merged["cases"]) == ["added", *["same"] * 5, "slower"]


def test_bisect_follows_the_benchmark_and_says_what_remains(slowdiff, bench):
    repository = Repository(slowdiff)
    for settings in ("", "", "FACTOR=4", "FACTOR=4", "FACTOR=6 TWIN=1.5", "FACTOR=6 TWIN=1.5"):
        repository.commit(f"{settings} {bench} '--benchmark_filter=steady<|twin' \"$@\"")
    result = slowdiff.json("bisect", *repository.args(*QUICK))
    assert result["commit"] == repository.commits[2]
    assert [case["id"] for case in result["diff"]["cases"]] == [SPECIAL]
    for part in ("remains after", f"{SPECIAL} +50%", f"{TWINS[1]} +50%", repository.commits[2][:8]):
        assert part in result["reason"]

    first_half = f"{repository.commits[0]}..{repository.commits[3]}"
    assert not slowdiff.json("bisect", *repository.args(*QUICK, "--git", first_half)).get("reason")


def test_ctrl_c_leaves_no_folder_behind(slowdiff, bench):
    folder = slowdiff.folder / "tmp"
    folder.mkdir()
    sides = (
        f"{bench} --benchmark_filter=unreliable",
        f"FATE=hang {bench} --benchmark_filter=unrel",
    )
    with started(slowdiff, "ab", *sides, env={"TMPDIR": str(folder)}) as process:
        wait_until(lambda: len(list(folder.iterdir())) == 2)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    assert not list(folder.iterdir())
