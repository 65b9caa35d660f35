"""Known harnesses behind make, ctest, scripts and other wrappers."""

# ruff: noqa: F811  (tests name the imported fixture as a parameter)
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from machine import need_ptrace
from processes import started, wait_until
from suite_programs import QUICK, built, copy_suite, run_once, times_of, verdicts
from test_suite_gbench import SPECIAL, STEADY, TWINS, WARNING, bench  # noqa: F401

ONE = "./bench '--benchmark_filter=steady<'"
DATA = "./bench --benchmark_filter=data"


@pytest.fixture
def project(slowdiff, bench):
    """A folder with ./bench, on a machine that allows ptrace."""
    need_ptrace()
    (slowdiff.folder / "bench").symlink_to(bench)
    return slowdiff


def compared(slowdiff, base, head, exits, *options):
    diff = slowdiff.json("ab", base, head, *QUICK, *options, exits=exits)
    return {case["id"]: case for case in diff["cases"]}


@pytest.mark.parametrize(
    ("command", "name", "text"),
    [
        ("make -s", "Makefile", f"all:\n\t{ONE} | tee log\n"),
        ("ctest", "CTestTestfile.cmake", 'add_test(b ./bench "--benchmark_filter=steady<")'),
        ("bash -e run", "run", "for b in ./ben*; do $b '--benchmark_filter=steady<'; done"),
        ("sh run", "run", f'cd "$(dirname "$0")"\n{ONE}'),
        ("sh run", "run", f"env -i FACTOR=$FACTOR {ONE} > log"),
        (
            f"{sys.executable} -S run.py",
            "run.py",
            "import subprocess\n"
            "subprocess.run(['./bench', '--benchmark_filter=steady<'], capture_output=True)",
        ),
        (f"flock lock {ONE}", "lock", ""),
    ],
)
def test_the_benchmarks_behind_a_wrapper_are_measured(project, command, name, text):
    if not shutil.which(command.split()[0]):
        pytest.skip(f"{command} is not installed")
    project.write(name, text)
    cases = compared(project, f"FACTOR=1 {command}", f"FACTOR=10 {command}", 1)
    assert verdicts(cases) == {SPECIAL: "slower"}
    assert cases[SPECIAL]["ratio"] == pytest.approx(10)


def test_each_side_gets_what_its_wrapper_sets_up_and_that_is_cleaned_up(project):
    """Both write one file, and name a folder that is new in every run."""
    project.write(
        "run",
        f"""echo $1 > shared; DATA=shared {DATA}
        folder=$(mktemp -d tmp.XXXXXX); echo $2 > $folder/data
        DATA=$folder/data {DATA}; rm -r $folder
        DATA=/dev/stdin {DATA} < shared""",
    )
    cases = compared(project, "sh run 1e-4 4e-4", "sh run 2e-4 1e-4", 1)
    assert [case["ratio"] for case in cases.values()] == pytest.approx([2, 0.25, 2])
    assert not list(project.folder.glob("tmp.*"))


def test_programs_that_share_a_name_are_told_apart_in_any_order(project):
    (project.folder / "other").symlink_to("bench")
    rules = f"all: a b\na:\n\t{ONE}\nb:\n\tFACTOR=1 {ONE.replace('bench ', 'other ')}\n"
    project.write("Makefile", rules)
    cases = compared(project, "make -j2 a b", "FACTOR=3 make -j2 b a", 1)
    assert verdicts(cases) == {f"bench/{SPECIAL}": "slower", f"other/{SPECIAL}": "same"}


def test_a_wrapper_that_needs_one_harness_s_results_still_gets_to_the_next(project):
    first = "./bench --benchmark_filter=steady/ --benchmark_min_time=0.001"
    project.write("run", f"set -e\n{first} | grep -q steady\n{ONE}")
    cases = compared(project, "sh run", "FACTOR=2 sh run", 1)
    assert verdicts(cases) == {STEADY: "same", SPECIAL: "slower"}


def test_a_wrapper_that_fails_after_its_first_harness_fails(project):
    project.write("run", f"{ONE}\ntest -z $BROKEN || {{ echo no compiler; exit 1; }}")
    cases = compared(project, "sh run", "BROKEN=1 sh run", 3)
    assert cases[SPECIAL]["verdict"] == "same"
    assert "no compiler" in cases["BROKEN=1 sh run"]["reason"]


def test_a_wrapper_without_a_harness_is_timed(project):
    project.write("Makefile", "all:\n\tcksum bench\n")
    (case,) = project.json("run", *QUICK, "--", "make")["cases"]
    assert (case["id"], case["status"]) == ("make", "ok")
    assert not any(WARNING in note for note in case.get("notes", []))


def test_the_search_for_a_harness_takes_the_place_of_a_long_command_s_warm_up(project):
    project.write("Makefile", "all:\n\tsleep 0.3; echo >> runs\n")
    once = {"SLOWDIFF_PROCESSES": "1"}
    (case,) = project.json("run", *QUICK, "--", "make", env=once)["cases"]
    assert case["processes"][0]["warmup_calls"] == 0
    runs = project.folder / "runs"
    with_search = len(runs.read_text())
    runs.unlink()
    project("run", *QUICK, "--suite=off", "--warmup=0", "--", "make", env=once)
    assert with_search == len(runs.read_text()) + 1


def test_plain_tests_behind_a_wrapper_really_run(project):
    project.write("test_it.py", "def test_plain():\n    pass\n")
    rules = f"all: log\n\t{ONE}\nlog:\n\t{sys.executable} -m pytest -q > log\n"
    project.write("Makefile", rules)
    assert project("list", "--", "make").stdout.splitlines() == [SPECIAL]
    assert "1 passed" in (project.folder / "log").read_text()


def test_pytest_behind_a_wrapper_that_clears_variables_and_descriptors(project):
    """As tox does."""
    project.write("test_it.py", "def test_sum(benchmark):\n    benchmark(sum, range(N))\n")
    project.write(
        "run.py",
        """import pathlib, subprocess, sys
pathlib.Path("conftest.py").write_text("import builtins; builtins.N = " + sys.argv[1])
pytest = pathlib.Path(sys.executable).with_name("pytest")
sys.exit(subprocess.run([pytest, "-q"], env={"PYTHONDONTWRITEBYTECODE": "1"}).returncode)""",
    )
    line = f"{sys.executable} -S run.py"
    cases = compared(project, f"{line} 100", f"{line} 10000", 1)
    assert list(verdicts(cases).values()) == ["slower"]
    assert "test_sum" in next(iter(cases))


@pytest.mark.parametrize(
    ("suite", "tool", "line"),
    [
        ("go", "go", "NANOSECONDS=130 go test -run '^$$' -bench 'Encode/^a' ./codec"),
        ("cargo", "cargo", "cargo bench --offline --bench like_criterion -- twice"),
    ],
)
def test_a_harness_that_builds_is_measured_behind_make(project, monkeypatch, suite, tool, line):
    copy_suite(project, suite, needs=tool)
    monkeypatch.delenv("CARGO_TARGET_DIR", raising=False)
    monkeypatch.setenv("RUSTC_BOOTSTRAP", "1")  # for #[bench]
    monkeypatch.setenv("PYTHON", sys.executable)
    project.write("Makefile", f"all:\n\t{line} | tee log\n")
    direct = times_of(run_once(project, [line.replace("$$", "$")]).values())
    assert direct
    assert times_of(run_once(project, ["make"]).values()) == pytest.approx(direct)


def test_catch2_behind_make(project, tmp_path_factory):
    program = built(tmp_path_factory, "catch2.cpp", needs="catch2/catch.hpp")
    project.write("Makefile", f"all:\n\t{program} 'a plain test'\n\t{program} unreliable\n")
    assert list(times_of(run_once(project, ["make"]).values())) == ["unreliable/after"]


def test_a_harness_that_no_word_gives_away_is_suspect_until_it_is_named(project):
    project.write(
        "hidden.py", "import os\nos.system('START_MS=150 ./bench --benchmark_filter=twin')"
    )
    line = f"{sys.executable} -S -c 'import hidden'"
    (case,) = compared(project, line, line, 4, "--threshold=1000%").values()
    assert case["suspect"]
    assert any("--suite gbench" in note for note in case["notes"])
    assert project("list", "--suite=gbench", "--", line).stdout.splitlines() == TWINS


def test_without_ptrace_a_wrapped_harness_is_suspect(slowdiff, bench):
    forbid = slowdiff.folder / "forbid"
    source = Path(__file__).parent / "programs" / "forbid_probes.c"
    subprocess.run(["cc", source, "-o", forbid], check=True)
    slowdiff.write("Makefile", f"all:\n\tSTART_MS=150 {bench} --benchmark_filter=twin\n")
    words = [forbid, slowdiff.path, "ab", "make", "make", "--threshold=1000%", *QUICK]
    result = subprocess.run(words, cwd=slowdiff.folder, capture_output=True, text=True, check=False)
    assert result.returncode == 4, result.stdout + result.stderr
    assert WARNING in result.stderr


def test_a_harness_in_a_container_is_suspect(slowdiff):
    slowdiff.write("docker", "#!/bin/sh\n").chmod(0o755)
    line = "./docker run image /app/bench --benchmark_filter=sort"
    (case,) = compared(slowdiff, line, line, 4, "--threshold=1000%").values()
    assert case["suspect"]


def test_a_harness_inside_the_dynamic_loader_is_suspect(project):
    loader = next(word for word in Path("/proc/self/maps").read_text().split() if "/ld-" in word)
    line = f"{loader} {ONE}"
    (case,) = compared(project, line, line, 4, "--threshold=1000%").values()
    assert case["suspect"]


def test_ctrl_c_lets_a_waiting_wrapper_clean_up(project):
    project.write(
        "run", "touch busy; FATE=hang ./bench --benchmark_filter=unrel; rm busy; echo >>runs"
    )
    with started(project, "run", "--", "sh", "run") as process:
        wait_until(lambda: all((project.folder / name).exists() for name in ("runs", "busy")))
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    assert not (project.folder / "busy").exists()
