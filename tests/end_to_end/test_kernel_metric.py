"""--metric kernel on the CUDA stand-in, whose kernels last exactly as long as they are asked to."""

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
cuda.cudaStandInLaunchWith(b"main", {main}, None, 64, 256, {registers}, 0, 0)
cuda.cudaStandInLaunch(b"aside", {aside}, side)
"""
BRIEF = ("--metric", "kernel", "--budget", "0.5s")


def scenario(slowdiff, stmt=TWO_STREAMS):
    python = {"interpreter": sys.executable, "setup": SETUP}
    python["stmt"] = stmt + "\ncuda.cudaDeviceSynchronize()"
    params = {"main": 400, "aside": 300, "registers": 32}
    return slowdiff.write("s.json", {"name": "s", "python": python, "params": params})


@pytest.fixture
def ab(slowdiff, stand_in):  # noqa: F811
    def ab(*options, exits):
        file = scenario(slowdiff)
        return slowdiff.json("ab", file, *BRIEF, *options, env=stand_in(), exits=exits)["cases"][0]

    return ab


@pytest.fixture
def run(slowdiff, stand_in):  # noqa: F811
    def run(*arguments, budget="0.5s", **settings):
        env = stand_in(**settings) | {"SLOWDIFF_PROCESSES": "2"}
        options = ("--metric", "kernel", "--budget", budget, "--no-explain")
        return slowdiff.json("run", *options, *arguments, env=env)["cases"][0]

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


def test_a_replayed_graph_counts_and_wall_time_comes_from_other_samples(slowdiff, run):
    case = run(scenario(slowdiff, "cuda.cudaGraphLaunch(graph, side)"))
    assert (min(kernel_samples(case)), max(kernel_samples(case))) == approx((3e-4, 3e-4))
    assert all(process["samples"] and process["kernel_samples"] for process in case["processes"])
    assert [row.get("in_graph") for row in case["gpu"]["work"] if row["kind"] == "kernel"] == [True]


def test_a_command_gets_the_time_of_all_its_work(slowdiff, run):
    script = slowdiff.write(
        "p.py", SETUP + "cuda.cudaGraphLaunch(graph, side)\ncuda.cudaDeviceSynchronize()"
    )
    assert max(kernel_samples(run("--", sys.executable, script))) == approx(3e-4)


def test_throttled_samples_are_dropped_and_counted(slowdiff, run):
    case = run(scenario(slowdiff), slow_clock=100)
    assert kernel_samples(case) == []
    assert case["counters"]["throttled_samples"] > 0
    assert "throttled" in case["unavailable"]["kernel"]
    slowdiff.write("r.json", {"format": "slowdiff.report", "version": 1, "cases": [case]})
    compared = slowdiff.json("diff", "r.json", "r.json", "--metric", "kernel", exits=2)["cases"][0]
    assert (compared["verdict"], "throttled" in compared["reason"]) == ("inconclusive", True)


def test_a_clock_that_the_user_locked_is_not_throttled(slowdiff, run):
    assert max(kernel_samples(run(scenario(slowdiff), slow_clock=100, throttle=2))) == approx(8e-4)


def test_lost_records_give_no_sample(slowdiff, run):
    case = run(scenario(slowdiff), drop=1)
    assert kernel_samples(case) == []
    assert "incomplete" in case["unavailable"]["kernel"]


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
