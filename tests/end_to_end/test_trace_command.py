"""`slowdiff trace`, and the traced pass of `run` and `ab`."""

# ruff: noqa: F811  (tests name the imported fixture as a parameter)
import json
import signal
import subprocess
import sys

import pytest
from conftest import BUILD
from stand_in import stand_in  # noqa: F401

# Python reaches the stand-in's runtime, and CUPTI, through ctypes.
CUDA = """
import ctypes, os, sys, time
cuda = ctypes.CDLL(None)
def launch(name=b"_Z4fillPfi", microseconds=100, count=1):
    for _ in range(count):
        assert cuda.cudaStandInLaunch(name, microseconds, None) == 0
    assert cuda.cudaDeviceSynchronize() == 0
"""
UPLOAD = """
device, host = ctypes.c_void_p(), ctypes.create_string_buffer(4096)
size = ctypes.c_size_t(4096)
assert cuda.cudaMalloc(ctypes.byref(device), size) == 0
assert cuda.cudaMemset(device, 0, size) == 0
assert cuda.cudaMemcpy(device, host, size, 1) == 0
"""
# What PyTorch's profiler does: it carries on when it is refused as a subscriber.
OWN_PROFILER = """
from ctypes import CFUNCTYPE, POINTER, c_size_t, c_void_p
memory = ctypes.create_string_buffer(1 << 20)
@CFUNCTYPE(None, POINTER(c_void_p), POINTER(c_size_t), POINTER(c_size_t))
def request(buffer, size, records):
    buffer[0], size[0], records[0] = ctypes.addressof(memory), len(memory), 0
complete = ctypes.cast(cuda.getpid, c_void_p)
assert cuda.cuptiSubscribe(ctypes.byref(c_void_p()), None, None) == 39
assert cuda.cuptiActivityRegisterCallbacks(request, complete) == 0
"""


@pytest.fixture
def program():
    path = BUILD / "tests" / "nvtx_program"
    if not path.exists():
        pytest.skip("this build has no NVTX headers, or its tests are not built")
    return path


def saved_events(path):
    events = json.loads(path.read_text(encoding="utf-8"))["traceEvents"]
    return events, {e["name"]: e for e in events if e["ph"] == "X"}


class Traced:
    def __init__(self, slowdiff, *command, **options):
        arguments = ("trace", "--format", "json", "-o", "t.json", "--", *command)
        self.result = slowdiff(*arguments, **options)
        self.report = json.loads(self.result.stdout)
        (self.case,) = self.report["cases"]
        self.gpu = self.case.get("gpu")
        self.events, self.named = saved_events(slowdiff.folder / "t.json")


def python(code):
    return sys.executable, "-S", "-c", CUDA + code


def within(inner, outer):
    same_thread = (inner["pid"], inner["tid"]) == (outer["pid"], outer["tid"])
    ends_first = inner["ts"] + inner["dur"] <= outer["ts"] + outer["dur"] + 0.002
    return same_thread and outer["ts"] <= inner["ts"] and ends_first


def test_nested_ranges_in_two_threads_have_their_names_nesting_and_durations(slowdiff, program):
    traced = Traced(slowdiff, program, "nested")
    ranges = traced.named
    assert set(ranges) == {"step", "forward", "backward", "reduce", "load", "decode"}
    nesting = [
        ("forward", "step"),
        ("backward", "step"),
        ("reduce", "backward"),
        ("decode", "load"),
    ]
    assert all(within(ranges[inner], ranges[outer]) for inner, outer in nesting)
    assert ranges["load"]["tid"] != ranges["step"]["tid"]
    bounds = [line.split() for line in traced.result.stderr.splitlines()]
    bounds = {words[0]: words[1:] for words in bounds if words and words[0] in ranges}
    for name, found in ranges.items():
        assert float(bounds[name][0]) - 0.01 <= found["dur"] <= float(bounds[name][1]) + 0.01
        assert found["cat"] == "user_annotation"
    names = {e["tid"]: e["args"]["name"] for e in traced.events if e["name"] == "thread_name"}
    assert names == {ranges["load"]["tid"]: "loader thread"}

    assert "kernel_count" not in traced.gpu
    assert slowdiff.json("show", "t.json")["cases"][0]["gpu"] == traced.gpu


def test_the_summary_follows_the_programs_own_output(slowdiff, program):
    text = slowdiff("trace", "-o", "t.json", "--", program, "nested").stdout
    assert text.count("reduce") == 2


def test_every_form_of_range_is_recorded(slowdiff, program):
    traced = Traced(slowdiff, program, "forms")
    odd = 'quote " backslash \\ control \x01 invalid \\xff'
    assert set(traced.named) == {"wide é世😀", "registered", "crossing", odd, "(unnamed)"}
    assert [e["name"] for e in traced.events if e["ph"] == "i"] == ["instant"]
    # Viewers drop ranges that cross on one thread.
    crossing = [traced.named[name]["tid"] for name in ("wide é世😀", "registered", "crossing")]
    assert len(set(crossing)) == 3


def test_children_are_traced_through_fork_exec_and_exit(slowdiff, program):
    traced = Traced(slowdiff, "sh", "-c", '"$0" family; true', program)
    pids = {name: found["pid"] for name, found in traced.named.items()}
    assert len([e for e in traced.events if e["ph"] == "X"]) == 4
    assert pids["before exec"] == pids["sleep"]
    assert len({pids["parent"], pids["forked"], pids["sleep"]}) == 3
    assert traced.named["forked"]["tid"] == pids["forked"]


def test_no_range_is_lost_between_chunks(slowdiff, program):
    gpu = Traced(slowdiff, program, "many", 10_000).gpu
    assert [(found["name"], found["count"]) for found in gpu["ranges"]] == [("one of many", 10_000)]


def test_a_trace_that_finds_no_room_says_so_and_spares_the_program(slowdiff, program):
    gpu = Traced(slowdiff, "sh", "-c", 'ulimit -f 1024; exec "$0" many 20000', program).gpu
    assert gpu["dropped_count"] > 0
    assert 0 < gpu["ranges"][0]["count"] < 20_000
    assert gpu["incomplete"]


@pytest.mark.parametrize("killer", [signal.SIGABRT, signal.SIGKILL])
def test_a_crash_keeps_the_trace_and_its_open_range(slowdiff, program, killer):
    traced = Traced(slowdiff, program, "interrupted", int(killer), exits=3)
    assert traced.case["status"] == "failed"
    assert killer.name in traced.case["reason"]
    assert set(traced.named) == {"finished", "interrupted"}
    assert traced.named["interrupted"]["dur"] >= 5000
    assert slowdiff.json("show", "t.json")["cases"][0]["gpu"]["incomplete"]


def test_ctrl_c_keeps_the_trace(slowdiff, program, tmp_path):
    (tmp_path / "tmp").mkdir()
    argv = [slowdiff.path, "trace", "-o", "t.json", "--", program, "interrupted"]
    options = {"cwd": tmp_path, "env": {"TMPDIR": "tmp"}, "stdout": subprocess.PIPE}
    with subprocess.Popen(argv, **options) as process:
        next(line for line in process.stdout if line == b"ready\n")
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=60)
    assert process.returncode == 130
    assert set(saved_events(tmp_path / "t.json")[1]) == {"finished", "interrupted"}
    assert not list((tmp_path / "tmp").iterdir())


@pytest.mark.usefixtures("program")
def test_an_empty_trace_says_why(slowdiff):
    case = Traced(slowdiff, "true").case
    assert case["status"] == "skipped"
    assert "NVTX" in case["reason"]
    assert "status 1" in Traced(slowdiff, "false", exits=3).case["reason"]


@pytest.mark.usefixtures("program")
def test_an_unwritable_file_is_refused_before_the_program_runs(slowdiff, tmp_path):
    slowdiff("trace", "-o", "absent/t.json", "--", "touch", "ran", exits=2)
    assert not (tmp_path / "ran").exists()


def test_a_commands_ranges_are_counted_per_call(slowdiff, program):
    arguments = ("run", "--budget", "0.2s", "--trace-dir", "traces", "--", program, "many", 3)
    gpu = slowdiff.json(*arguments)["cases"][0]["gpu"]
    assert gpu["ranges"][0]["count"] == 3 * gpu["calls"]


def test_a_workload_without_cuda_or_nvtx_has_no_gpu_block(slowdiff):
    (case,) = slowdiff.json("run", "--budget", "0.1s", "--trace-dir", "t", "--", "true")["cases"]
    assert "gpu" not in case
    assert "gpu" not in case.get("unavailable", {})


def test_gpu_work_is_recorded_and_joined_to_its_launches(slowdiff, stand_in):
    traced = Traced(slowdiff, *python(UPLOAD + "launch(count=3)"), env=stand_in())
    gpu = traced.gpu
    assert (gpu["kernel_count"], gpu["copy_bytes"], gpu["memset_count"]) == (3, 4096, 1)
    assert gpu["kernels"][0]["name"] == "fill(float*, int)"
    assert gpu["copies"][0]["name"] == "Memcpy HtoD (Pageable -> Device)"
    assert {sync["name"] for sync in gpu["syncs"]} == {"cudaMemcpy", "cudaDeviceSynchronize"}
    assert "incomplete" not in gpu
    assert "stand-in" in traced.report["environment"]["gpu.name"]

    kernel, call = traced.named["fill(float*, int)"], traced.named["cudaLaunchKernel"]
    assert (kernel["cat"], call["cat"]) == ("kernel", "cuda_runtime")
    assert kernel["args"]["correlation"] == call["args"]["correlation"]
    assert call["tid"] == call["pid"]
    assert any(e.get("cat") == "cuda_sync" for e in traced.events)
    assert slowdiff.json("show", "t.json")["cases"][0]["gpu"] == gpu


def test_each_process_keeps_its_own_launches(slowdiff, stand_in):
    traced = Traced(slowdiff, "sh", "-c", '"$@"; "$@"', "sh", *python("launch()"), env=stand_in())
    kernels = [e for e in traced.events if e.get("cat") == "kernel"]
    assert len({kernel["args"]["correlation"] for kernel in kernels}) == 2


def test_dropped_records_are_reported(slowdiff, stand_in):
    gpu = Traced(slowdiff, *python("launch(count=5)"), env=stand_in(drop=2)).gpu
    assert (gpu["kernel_count"], gpu["dropped_count"]) == (3, 2)
    assert "2 launches have no kernel in the trace" in gpu["incomplete"]


def test_a_launch_that_failed_is_no_lost_record(slowdiff, stand_in):
    too_many_threads = "assert cuda.cudaStandInLaunchWith(b'k', 1, None, 1, 2048, 0, 0, 0) != 0"
    gpu = Traced(slowdiff, *python(f"{too_many_threads}\nlaunch()"), env=stand_in()).gpu
    assert (gpu["kernel_count"], "incomplete" in gpu) == (1, False)
    assert slowdiff.json("show", "t.json")["cases"][0]["gpu"] == gpu


@pytest.mark.parametrize(
    ("call", "is_whole"),
    [("cudaGetDeviceCount(ctypes.byref(ctypes.c_int()))", True), ("cudaFree(None)", False)],
    ids=["counts devices", "makes a context"],
)
def test_a_killed_child_spoils_the_trace_only_if_it_had_a_context(
    slowdiff, stand_in, call, is_whole
):
    child = python(f"assert cuda.{call} == 0\nos.kill(os.getpid(), 9)")
    code = f"import subprocess\nassert subprocess.call({child!r}) == -9\nlaunch()"
    gpu = Traced(slowdiff, *python(code), env=stand_in()).gpu
    assert (gpu["kernel_count"], "incomplete" not in gpu) == (1, is_whole)


def test_the_tracer_keeps_its_costs_off_the_programs_thread(slowdiff, stand_in):
    code = "assert cuda.cudaGetDevice(ctypes.byref(ctypes.c_int())) == 0\nlaunch()"
    traced = Traced(slowdiff, *python(code), env=stand_in(log=slowdiff.folder / "log"))
    log = (slowdiff.folder / "log").read_text()
    assert "cudaGetDevice" in log and "cudaGetDevice" not in traced.named
    assert "cudaLaunchKernel" in traced.named
    assert "zeroed a buffer" not in log and "promised" not in traced.result.stderr


def test_a_context_that_is_slow_to_start_is_traced(slowdiff, stand_in):
    gpu = Traced(slowdiff, *python("launch()"), env=stand_in(start_ms=400)).gpu
    assert (gpu["kernel_count"], "incomplete" in gpu) == (1, False)


def test_a_kernel_that_is_unfinished_at_exit_is_invalid(slowdiff, stand_in):
    code = "launch(); cuda.cudaStandInLaunch(b'late', 1, None)"
    gpu = Traced(slowdiff, *python(code), env=stand_in()).gpu
    assert (gpu["kernel_count"], gpu["invalid_count"]) == (1, 1)


def test_a_crash_keeps_the_gpu_work_that_was_flushed(slowdiff, stand_in):
    code = """
import glob
launch(b"early")
spools = os.environ["SLOWDIFF_SPOOL_DIR"] + "/*"
while not any(b"early" in open(path, "rb").read() for path in glob.glob(spools)):
    time.sleep(0.02)
os.kill(os.getpid(), 9)
"""
    traced = Traced(slowdiff, *python(code), env=stand_in(), exits=3)
    assert traced.gpu["kernel_count"] == 1
    assert any("last GPU work is missing" in reason for reason in traced.gpu["incomplete"])


@pytest.mark.parametrize(
    ("code", "settings", "words"),
    [
        ("launch()", {"cupti": "taken"}, "another CUPTI client"),
        (f"launch(count=0)\n{OWN_PROFILER}\nlaunch()", {}, "uses CUPTI itself"),
        ("launch()", {"fail": "cuptiActivityEnable"}, "cuptiActivityEnable failed"),
    ],
    ids=["earlier client", "later client", "refusal"],
)
def test_a_tracer_that_cannot_work_fails_with_the_reason(slowdiff, stand_in, code, settings, words):
    case = Traced(slowdiff, *python(code), env=stand_in(**settings), exits=3).case
    assert words in case["reason"]


def gpu_scenario(slowdiff):
    workload = {
        "interpreter": sys.executable,
        "setup": CUDA + "launch(b'set_up')",
        "stmt": "launch(b'steady', 100); launch(b'varied', {microseconds})",
    }
    scenario = {"name": "work", "python": workload, "params": {"microseconds": 100}}
    return slowdiff.write("work.json", {**scenario, "warmup": "2", "budget": "0.3s"})


@pytest.mark.parametrize("settings", [{}, {"fail": "cuptiActivityRegisterTimestampCallback"}])
def test_the_pass_counts_only_timed_work_and_saves_it(slowdiff, stand_in, settings):
    arguments = ("run", gpu_scenario(slowdiff), "--trace-dir", "traces")
    gpu = slowdiff.json(*arguments, env=stand_in(**settings))["cases"][0]["gpu"]
    counts = {kernel["name"]: kernel["count"] for kernel in gpu["kernels"]}
    assert counts == {"steady": gpu["calls"], "varied": gpu["calls"]}
    (saved,) = (slowdiff.folder / "traces").iterdir()
    assert slowdiff.json("show", saved)["cases"][0]["gpu"] == gpu


def test_a_second_client_costs_the_pass_but_not_the_timing(slowdiff, stand_in):
    (case,) = slowdiff.json("run", gpu_scenario(slowdiff), env=stand_in(cupti="taken"))["cases"]
    assert case["status"] == "ok"
    assert "gpu" not in case
    assert "another CUPTI client" in case["unavailable"]["gpu"]


def test_ab_blames_the_kernel_that_changed(slowdiff, stand_in):
    sides = ("--base", "microseconds=100", "--head", "microseconds=30000")
    result = slowdiff.json("ab", gpu_scenario(slowdiff), *sides, env=stand_in(), exits=1)
    first = result["cases"][0]["findings"][0]
    assert (first["kind"], first["evidence"]["name"]) == ("gpu_kernel", "varied")
