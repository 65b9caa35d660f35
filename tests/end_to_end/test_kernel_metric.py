"""--metric kernel on the CUDA stand-in, whose kernels last exactly as long as they are asked to."""

import json
import subprocess
import sys

import pytest
from pytest import approx
from stand_in import stand_in  # noqa: F401

SETUP = """
import ctypes
cuda, side, graph = ctypes.CDLL(None), ctypes.c_void_p(), ctypes.c_void_p()
cuda.cudaStreamCreateWithFlags(ctypes.byref(side), 1)
cuda.cudaStreamBeginCapture(side, 0)
for _ in range(3):
    cuda.cudaStandInLaunch(b"replayed", 100, side)
cuda.cudaStreamEndCapture(side, ctypes.byref(graph))
cuda.cudaGraphInstantiate(ctypes.byref(graph), graph, 0)
"""
TWO_STREAMS = """
cuda.cudaStandInLaunchWith(b"main", {main}, None, 64, 256, {registers}, 0, {local})
cuda.cudaStandInLaunch(b"aside", {aside}, side)
"""
BRIEF = ("--metric", "kernel", "--budget", "0.5s")


def scenario(slowdiff, stmt=TWO_STREAMS):
    python = {"interpreter": sys.executable, "setup": SETUP}
    python["stmt"] = stmt + "\ncuda.cudaDeviceSynchronize()"
    params = {"main": 400, "aside": 300, "registers": 32, "local": 0}
    return slowdiff.write("s.json", {"name": "s", "python": python, "params": params})


@pytest.fixture
def ab(slowdiff, stand_in):  # noqa: F811
    def ab(*options, exits):
        file = scenario(slowdiff)
        return slowdiff.json("ab", file, *BRIEF, *options, env=stand_in(), exits=exits)["cases"][0]

    return ab


@pytest.fixture
def run(slowdiff, stand_in):  # noqa: F811
    def run(*arguments, budget="0.5s", exits=0, **settings):
        env = stand_in(**settings) | {"SLOWDIFF_PROCESSES": "2"}
        options = ("--metric", "kernel", "--budget", budget, "--no-explain")
        return slowdiff.json("run", *options, *arguments, env=env, exits=exits)["cases"][0]

    return run


def kernel_samples(case):
    return [one for process in case["processes"] for one in process.get("kernel_samples", [])]


def test_a_slower_launch_does_not_move_it(ab):
    case = ab("--head", "env.CUDA_STAND_IN_LAUNCH_US=2000", exits=0)
    assert (case["verdict"], case["base"], case["head"]) == ("same", approx(4e-4), approx(4e-4))


def test_a_slower_kernel_on_a_side_stream_is_found(ab):
    case = ab("--head", "aside=600", exits=1)
    assert (case["base"], case["head"]) == approx((4e-4, 6e-4))
    first = case["findings"][0]
    assert (first["kind"], first["evidence"]["name"]) == ("gpu_kernel", "aside")


def test_our_tracer_tells_what_changed_in_a_launch(ab):
    case = ab("--head", "main=800", "--head", "registers=128", exits=1)
    evidence = case["findings"][0]["evidence"]
    assert evidence["launch"] == {"registers": {"base": 32, "head": 128}}
    assert evidence["occupancy"] == {"base": 1, "head": 0.25}


def test_registers_that_leave_as_many_warps_are_no_cause(ab):
    first = ab("--head", "main=800", "--head", "registers=24", exits=1)["findings"][0]
    assert first["evidence"]["cause"] == "same_kernel"
    assert "registers" not in first["message"]


def test_a_spill_is_told_by_local_memory_and_not_by_occupancy(ab):
    sides = ("--base=registers=128", "--head=registers=32", "--head=local=192", "--head=main=800")
    first = ab(*sides, exits=1)["findings"][0]
    assert "local memory +192 B a thread" in first["message"]
    assert "occupancy" not in first["message"]


def test_a_replayed_graph_counts_and_wall_time_comes_from_other_samples(slowdiff, run):
    case = run(scenario(slowdiff, "cuda.cudaGraphLaunch(graph, side)"))
    assert (min(kernel_samples(case)), max(kernel_samples(case))) == approx((3e-4, 3e-4))
    assert all(process["samples"] and process["kernel_samples"] for process in case["processes"])
    assert [row.get("in_graph") for row in case["gpu"]["work"] if row["kind"] == "kernel"] == [True]


@pytest.mark.parametrize("idle_reasons", [0, 0x5], ids=["no reason", "idle under a power cap"])
def test_a_command_gets_the_time_of_all_its_work_though_it_starts_on_an_idle_card(
    slowdiff, run, idle_reasons
):
    script = slowdiff.write(
        "p.py", SETUP + "cuda.cudaGraphLaunch(graph, side)\ncuda.cudaDeviceSynchronize()"
    )
    case = run("--", sys.executable, "-S", script, start_ms=50, idle_reasons=idle_reasons)
    assert max(kernel_samples(case)) == approx(3e-4)
    assert "throttled" not in json.dumps([case.get("notes"), case.get("counters")])


def test_steps_keep_their_kernels_though_the_program_is_ended_by_a_signal(slowdiff, stand_in):  # noqa: F811
    script = (
        SETUP
        + """
import sys
while True:
    cuda.cudaStandInLaunch(b"frame", int(sys.argv[1]), None)
    cuda.cudaStreamSynchronize(None)
    print("step")
"""
    )
    sides = [f"{sys.executable} -S {slowdiff.write('p.py', script)} {us}" for us in (2000, 8000)]
    diff = slowdiff.json("ab", "--steps=line:step", "--budget=1s", *sides, env=stand_in(), exits=1)
    first = diff["cases"][0]["findings"][0]
    assert (first["kind"], first["evidence"]["name"]) == ("gpu_kernel", "frame")
    assert "incomplete" not in first["message"]


def test_samples_that_are_all_throttled_are_kept_with_both_clocks(slowdiff, run):
    case = run(scenario(slowdiff), throttle=0x40)
    assert max(kernel_samples(case)) == approx(8e-4)
    assert any("ran at 500 MHz, and its default is 1000 MHz" in note for note in case["notes"])


@pytest.mark.parametrize(
    ("settings", "seconds"),
    [({"locked": 500}, 8e-4), ({"throttle": 0x2}, 4e-4)],
    ids=["locked", "application clocks"],
)
def test_a_clock_that_the_user_set_is_not_throttled(slowdiff, run, settings, seconds):
    case = run(scenario(slowdiff), **settings)
    assert max(kernel_samples(case)) == approx(seconds)
    assert "throttled" not in json.dumps([case.get("notes"), case.get("counters")])


def test_lost_records_give_no_sample_and_fail_the_case(slowdiff, run):
    case = run(scenario(slowdiff), drop=1, exits=3)
    assert kernel_samples(case) == []
    assert (case["status"], "incomplete" in case["reason"]) == ("failed", True)


def test_a_side_whose_records_are_always_lost_fails(ab):
    case = ab("--head", "env.CUDA_STAND_IN_DROP=1", "--no-explain", exits=3)
    assert (case["verdict"], "incomplete" in case["reason"]) == ("failed", True)


def test_work_without_a_gpu_is_skipped_with_the_reason(slowdiff):
    [case] = slowdiff.json("ab", "true", "true", "--metric", "kernel", exits=(0, 2, 4))["cases"]
    assert case["verdict"] == "skipped"
    assert "no kernel time" in case["reason"]


def test_bisect_follows_kernel_time(slowdiff, stand_in):  # noqa: F811
    def git(*words):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org", *words]
        subprocess.run(command, cwd=slowdiff.folder, check=True, capture_output=True)

    git("init")
    for number, length in enumerate([200, 200, 500, 500]):
        launch = f"cuda.cudaStandInLaunch(b'k', {length}, None)\ncuda.cudaDeviceSynchronize()"
        slowdiff.write("p.py", f"{SETUP}{launch}  # {number}")
        git("add", "p.py")
        git("commit", "-m", f"commit {number}")
    command = ("--git", "HEAD~3..HEAD", "--no-explain", "--", sys.executable, "-S", "p.py")
    found = slowdiff.json("bisect", *BRIEF, *command, env=stand_in(), exits=(0, 1))
    assert found["subject"] == "commit 2"
