"""The probe pass on real programs. These check counts and names, never how long anything took."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from machine import need_probes, need_ptrace

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent / "corpus"))
import planted  # noqa: E402

QUICK = ("--budget", "0.05s", "--warmup", "0")


def probed(slowdiff, *arguments, needs):
    {"syscalls": need_ptrace, "stacks": need_probes}[needs]()
    return slowdiff.json("run", *QUICK, *arguments)["cases"][0]


def profile_of(slowdiff, name, needs):
    program = planted.program(name).build(slowdiff.folder, slow=True)
    return probed(slowdiff, "--", program, needs=needs)["profile"]


def heaviest(figures):
    return max(figures, key=figures.get)


def test_calls_are_counted_in_children_but_not_in_the_launcher_or_hooks(slowdiff):
    program = planted.program("small_reads_in_child").build(slowdiff.folder, slow=False)
    scenario = {"name": "reads", "command": [str(program)], "before_each": "sync /dev/null || true"}
    case = probed(slowdiff, slowdiff.write("reads.json", scenario), needs="syscalls")
    calls = case["profile"]["syscalls"]
    assert 74 <= calls["read"] <= 76  # and the loader's
    assert (calls["execve"], calls["wait4"], calls["exit_group"]) == (1, 1, 2)
    assert not {"write", "waitid", "fsync"} & set(calls)
    assert case["counters"]["syscalls"] == pytest.approx(sum(calls.values()))


def test_calls_are_counted_per_call_without_the_set_up(slowdiff):
    python = {
        "interpreter": sys.executable,
        "setup": "import os; [os.getuid() for _ in range(100)]",
        "stmt": "os.getppid(); os.getppid()",
    }
    scenario = slowdiff.write("s.json", {"name": "s", "python": python})
    calls = probed(slowdiff, scenario, needs="syscalls")["profile"]["syscalls"]
    assert calls["getppid"] == 2
    assert not {"getuid", "write"} & set(calls)


def test_a_wait_is_the_childs_and_not_the_parents(slowdiff):
    waits = profile_of(slowdiff, "sleep_in_child", "syscalls")["waiting_seconds"]
    assert "clock_nanosleep" in waits
    assert "wait4" not in waits


def test_millions_of_calls_are_not_all_traced(slowdiff):
    dd = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=300000"]
    case = probed(slowdiff, "--", *dd, needs="syscalls")
    assert case["profile"]["syscalls_counted"] == "cut_short"
    assert case["profile"]["syscalls"]["write"] == pytest.approx(300000, abs=10)
    assert "syscalls" not in case["counters"]


@pytest.mark.parametrize(
    ("name", "frames"),
    [
        ("function_in_thread", "compress_block"),
        ("function_in_child", "main;render_page"),
        ("needless_copy", "take_snapshot;memcpy"),
        ("inlined_function", "main;mix_bits"),
        ("stripped_program", "[stripped_program]"),
    ],
)
def test_stacks_name_functions(slowdiff, name, frames):
    stacks = profile_of(slowdiff, name, "stacks")["stacks"]
    assert any(stack.endswith(frames) for stack in stacks), stacks


def test_a_library_that_a_script_loads_is_recorded(slowdiff):
    program = planted.program("function_in_library").build(slowdiff.folder, slow=True)
    case = probed(slowdiff, "--", "sh", "-c", f"{program}; true", needs="stacks")
    assert case["profile"]["libraries"]["encode_frame"] == "library.libfunction_in_library"
    assert "library.libfunction_in_library" in case["environment"]


@pytest.mark.parametrize("program", ["python_thread", "python_child"])
def test_python_functions_are_sampled(slowdiff, program):
    source = planted.program(program)
    case = probed(slowdiff, source.scenario(slowdiff.folder), needs="stacks")
    stacks = case["profile"]["python_stacks"]
    assert any(stack.endswith(f"{source.function} ({program}.py)") for stack in stacks), stacks


def test_a_python_function_is_stored_with_its_package(slowdiff):
    slowdiff.write("Fast_Sum-1.0.dist-info/METADATA", "Name: Fast-Sum\nVersion: 1.0\n")
    slowdiff.write("Fast_Sum-1.0.dist-info/top_level.txt", "adder\n")
    slowdiff.write("adder.py", "def add():\n    for number in range(500000): pass\n")
    python = {"interpreter": sys.executable, "setup": "import adder", "stmt": "adder.add()"}
    scenario = slowdiff.write("s.json", {"name": "s", "python": python})
    case = probed(slowdiff, scenario, needs="stacks")
    assert case["profile"]["libraries"]["add (adder.py)"] == "package.fast-sum"
    assert case["environment"]["package.fast-sum"] == "1.0"


def test_sampling_python_spares_a_child_that_execs_or_reuses_descriptors(slowdiff):
    setup = """
import os, sys
def fork(work):
    if not (pid := os.fork()):
        os._exit(work())
    assert os.waitpid(pid, 0)[1] == 0
def reuse():
    os.closerange(3, 64)
    files = [os.open("mine", os.O_WRONLY | os.O_CREAT) for _ in range(3, 64)]
    sum(number for number in range(500000))
    return os.fstat(files[0]).st_size > 0
def replace():
    os.execv(sys.executable, [sys.executable, "-Sc", "sum(range(2000000))"])
"""
    python = {"setup": setup, "stmt": "fork(reuse); fork(replace)"}
    scenario = slowdiff.write("s.json", {"name": "s", "python": python})
    case = probed(slowdiff, scenario, needs="stacks")
    assert "stacks" not in case.get("unavailable", {})


def test_stored_runs_are_explained_later(slowdiff):
    for side, send in ("base", "buffered"), ("head", "per_field"):
        settings = ("--set", "op=set", "--set", f"send={send}", "-o", f"{side}.json")
        probed(slowdiff, "tcpstore", *settings, needs="syscalls")
    diff = slowdiff.json("diff", "base.json", "head.json", "--metric", "syscalls", exits=1)
    finding = diff["cases"][0]["findings"][0]
    assert finding["kind"] == "syscalls"
    assert "sendto" in {call["name"] for call in finding["evidence"]["calls"]}


def test_descriptors_passed_to_a_live_worker_are_counted(slowdiff):
    settings = ("--set", "transport=fd_per_tensor", "--set", "tensors=16", "--device", "cpu")
    profile = probed(slowdiff, "dataloader", *settings, needs="syscalls")["profile"]
    assert profile["totals"]["descriptors_passed"] == pytest.approx(
        profile["syscalls"]["sendmsg"], rel=0.01
    )


def test_no_explain_runs_no_probe(slowdiff):
    assert "profile" not in slowdiff.json("run", *QUICK, "--no-explain", "--", "true")["cases"][0]


def test_forbidden_probes_leave_what_proc_tells(slowdiff):
    wrapper = slowdiff.folder / "forbid_probes"
    subprocess.run(["gcc", HERE / "programs" / "forbid_probes.c", "-o", wrapper], check=True)
    command = [wrapper, slowdiff.path, "run", "--format", "json", *QUICK, "--", "sleep", "0.1"]
    no_leak_check = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}  # it needs ptrace too
    case = json.loads(subprocess.check_output(command, env=no_leak_check))["cases"][0]
    assert case["status"] == "ok"
    assert "allow it with" in case["unavailable"]["syscalls"]
    assert "allow them with" in case["unavailable"]["stacks"]
    assert "nanosleep" in heaviest(case["profile"]["waiting_seconds"])
    assert "syscalls" not in case["counters"]


@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests already run as an ordinary user")
def test_probes_need_no_privilege(slowdiff):
    need_ptrace()
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
        pytest.skip("this machine keeps perf events from ordinary users")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        shutil.copy(slowdiff.path, folder)
        shutil.copytree(
            slowdiff.path.parent / "modules",
            folder / "modules",
            ignore=shutil.ignore_patterns("*.so"),
        )
        program = planted.program("function_in_child").build(folder, slow=True)
        command = [folder / "slowdiff", "run", "--format", "json", *QUICK, "--", program]
        output = subprocess.check_output(command, user=65534, group=65534, cwd=folder)
    case = json.loads(output)["cases"][0]
    assert case["profile"]["syscalls"]["wait4"] == 1
    assert (
        "stacks" in case.get("unavailable", {}) or "main;render_page" in case["profile"]["stacks"]
    )
