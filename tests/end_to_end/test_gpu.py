"""The GPU modules, as shipped, on the CUDA stand-in."""

import shutil

import pytest
from conftest import BUILD, ROOT
from stand_in import stand_in  # noqa: F401

BRIEF = ("--budget", "10ms", "--warmup", "1", "--no-explain")


@pytest.fixture
def run(slowdiff, stand_in):  # noqa: F811
    """Runs a kernel with `params` on the stand-in, and gives its cases."""

    def run(kernel, params, *, exits=0, scenario=None, options=BRIEF, **settings):
        grid = {"device": "gpu", **params}
        file = {"name": "gpu", "kernel": kernel, "params": grid, **(scenario or {})}
        slowdiff.write("s.json", file)
        env = stand_in(log=slowdiff.folder / "calls", **settings) | {"SLOWDIFF_PROCESSES": "1"}
        report = slowdiff.json("run", "s.json", *options, env=env, exits=exits)
        run.environment = report["environment"] | report["cases"][0].get("environment", {})
        return report["cases"]

    return run


def logged_calls(slowdiff):
    """The calls of the last process that used the stand-in."""
    lines = [line.split(" ", 1) for line in (slowdiff.folder / "calls").read_text().splitlines()]
    return [call for pid, call in lines if pid == lines[-1][0]]


def statuses(cases):
    return [case["status"] for case in cases]


@pytest.mark.parametrize("order", ["ascending", "descending"])
def test_kernels_are_right_in_both_thread_orders_under_address_sanitizer(run, order):
    huge = {"op": ["gather", "shuffle", "embedding"], "start": "2^31", "window": 5000}
    warp = {"method": "warp", "n": [7, 32], "batch": 5}
    kernels = {"huge-tensor": huge, "gesv": warp, "overhead": {"op": "add", "elements": 333}}
    for kernel, params in kernels.items():
        assert set(statuses(run(kernel, params, order=order, sanitized=True))) == {"ok"}


def test_a_case_has_cold_launch_wall_and_device_times(run):
    [case] = run("gesv", {"method": "cusolver", "n": 200})
    assert "stand-in" in run.environment["gpu.name"]
    assert {"gpu.driver", "gpu.runtime", "gpu.module_loading"} <= run.environment.keys()
    for process in case["processes"]:
        assert process["cold"].keys() == {"context", "handle", "first_launch"}
        assert len(process["launch_samples"]) == len(process["samples"]) > 0
        # The stand-in executes inside the synchronisation, so both lie within the wall time.
        for launch, device, wall in zip(
            process["launch_samples"], process["gpu_samples"], process["samples"]
        ):
            assert launch + device <= wall * 1.001


def test_inputs_are_restored_and_the_cache_flushed_before_the_clock_starts(run, slowdiff):
    run("gesv", {"method": "warp"}, scenario={"flush_l2": True})
    restore, flush = "cudaMemcpyAsync cudaMemcpyAsync", "cudaMemsetAsync cudaDeviceSynchronize"
    timed = "cudaEventRecord cudaLaunchKernel cudaEventRecord cudaDeviceSynchronize"
    # The tracer flushes from a thread of its own, at any moment.
    calls = [call for call in logged_calls(slowdiff) if not call.startswith("cupti")]
    # The first round also allocates the flush's buffer.
    assert (
        " ".join(calls).count(f"{restore} {flush} {timed}") == calls.count("cudaLaunchKernel") - 1
    )


@pytest.mark.parametrize("kernel", ["dataloader", "serialize"])
def test_a_host_buffer_is_not_refilled_while_it_is_copied(run, slowdiff, kernel):
    small = {"dataloader": {"tensors": 1, "tensor_bytes": 64}, "serialize": {"bytes": 64}}
    run(kernel, {"host_memory": "pinned", **small[kernel]})
    calls = " ".join(logged_calls(slowdiff))
    assert "cudaMallocHost" in calls
    assert "cudaMemcpyAsync cudaMemcpyAsync" not in calls


def test_dataloader_forks_before_cuda_starts(run, slowdiff):
    assert statuses(run("dataloader", {"transport": "pipe", "workers": 2, "tensors": 4})) == ["ok"]
    assert "fork" not in logged_calls(slowdiff)


def test_32_bit_offsets_fail_at_the_first_element_past_4_gib(run):
    params = {"offsets": [64, 32], "start": 2**30 - 100, "window": 5000}
    cases = {case["params"]["offsets"]: case for case in run("huge-tensor", params, exits=3)}
    wide, narrow = (cases.get(bits) or cases[str(bits)] for bits in (64, 32))
    assert wide["status"] == "ok"
    assert f"first wrong element is {2**30}" in narrow["reason"]


def test_a_case_too_large_for_the_device_is_skipped_before_it_allocates(run, slowdiff):
    [case] = run("huge-tensor", {"op": "gather"}, memory=4 << 30, exits=(0, 2))
    assert case["status"] == "skipped"
    assert "needs 8.1 GiB of device memory, and 4.0 GiB is free" in case["reason"]
    assert "cudaMalloc" not in logged_calls(slowdiff)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"fail": "cudaMalloc@2=2"}, "out of device memory"),
        ({"faulty_kernel": "3add"}, "a kernel faulted on the GPU: an illegal memory access"),
    ],
)
def test_a_fault_fails_its_case_and_keeps_the_rest(run, fault, reason):
    cases = {
        c["params"]["op"]: c for c in run("overhead", {"op": ["add", "empty"]}, exits=3, **fault)
    }
    assert reason in cases["add"]["reason"]
    assert cases["empty"]["status"] == "ok"


@pytest.mark.parametrize(
    ("method", "fault", "reason"),
    [
        ("cusolver", {"fail": "cusolverDnCreate=2"}, "out of device memory: cusolverDnCreate"),
        ("cusolver", {"fail": "cusolverDnXgetrs"}, "CUSOLVER_STATUS_EXECUTION_FAILED"),
        ("cublas_batched", {"fail": "cublasSgetrfBatched"}, "CUBLAS_STATUS_EXECUTION_FAILED"),
        ("warp", {"fail": "cudaLaunchKernel=209"}, "CMAKE_CUDA_ARCHITECTURES"),
        ("warp", {"fail": "cudaEventElapsedTime"}, "cudaEventElapsedTime failed"),
    ],
)
def test_a_failing_call_is_named(run, method, fault, reason):
    [case] = run("gesv", {"method": method}, exits=3, **fault)
    assert reason in case["reason"]


def test_a_singular_matrix_is_named_by_every_method(run):
    params = {"method": ["cusolver", "cublas_batched", "warp"], "batch": 3, "matrix": "singular"}
    reasons = [case["reason"] for case in run("gesv", params, exits=3)]
    assert reasons == ["matrix 2 is singular: pivot 30 is zero"] * 3


def test_throttling_is_noted_and_nvml_is_optional(run):
    [hot] = run("overhead", {}, throttle=0x44)
    assert hot["notes"] == ["the GPU was throttled: the power limit and the temperature"]
    [case] = run("overhead", {}, throttle=0x44, fail="nvmlInit_v2")
    assert case["status"] == "ok"
    assert not case.get("notes")
    assert run.environment["gpu.driver"].startswith("for CUDA")


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"driver": "absent"}, "no NVIDIA driver"),
        ({"driver": "old"}, "too old: it supports CUDA 11.4"),
        ({"driver": "no_device"}, "finds no device"),
        ({"fail": "cudaSetDevice=46"}, "busy or unavailable"),
    ],
)
def test_with_no_usable_gpu_its_cases_are_skipped(slowdiff, stand_in, settings, reason):  # noqa: F811
    env = stand_in(**settings)
    report = slowdiff.json("run", "overhead", "--set", "op=empty", *BRIEF, env=env)
    cases = {case["params"]["device"]: case for case in report["cases"]}
    assert (cases["cpu"]["status"], cases["gpu"]["status"]) == ("ok", "skipped")
    assert reason in cases["gpu"]["reason"]
    refusal = slowdiff("run", "overhead", "--device", "gpu", env=env, exits=2)
    assert reason in " ".join(refusal.stderr.split())


def test_the_real_runtime_with_no_device_skips_too(slowdiff):
    """Also in a build with no toolkit."""
    env = {"CUDA_VISIBLE_DEVICES": ""}
    report = slowdiff.json("run", "overhead", "--set", "op=empty", *BRIEF, env=env)
    [skipped] = [case for case in report["cases"] if case["status"] == "skipped"]
    assert skipped["params"]["device"] == "gpu"
    assert any(cause in skipped["reason"] for cause in ("driver", "toolkit"))
    slowdiff("run", "--device", "gpu", env=env, exits=2)


def test_the_example_plugin_runs(slowdiff, stand_in):  # noqa: F811
    example = ROOT / "examples" / "cuda_plugin"
    shutil.copy(example / "saxpy.json", slowdiff.folder)
    shutil.copy(BUILD / "tests" / "cuda_stand_in" / "libsaxpy.so", slowdiff.folder)
    options = ("--set", "count=1000", "--set", "block=64,2048", "--budget", "10ms")
    good, bad = slowdiff.json("run", "saxpy.json", *options, env=stand_in(), exits=3)["cases"]
    assert good["status"] == "ok"
    assert good["gpu"]["kernel_count"] == good["gpu"]["calls"] > 0
    assert "invalid configuration" in bad["reason"]
