"""What a trace's steps are, which GPU work is theirs, and what becomes of a broken trace."""

import json

import pytest
from pytest import approx
from stored_files import FAULTS, by_id
from test_trace_import import EPOCH_US, Loop, event, show, training, with_events

METRICS = ("wall", "gpu")


def fault(name):
    return json.loads((FAULTS / f"{name}.json").read_text())


def loop(steps=6, kernel=800, launches=2, waits=True, name="ProfilerStep#{}", between=0):
    run = Loop()
    for step in range(steps):
        start = run.host
        run.busy("cpu_op", "aten::linear", 20)
        for _ in range(launches):
            run.launch("cudaLaunchKernel", "kernel", "gemm", kernel)
        if waits:
            run.synchronise()
        run.events.append(event("user_annotation", name.format(step), start, run.host - start))
        if between:
            run.busy("user_annotation", f"load {step}", between)
    run.synchronise()
    return {"traceEvents": run.events}


def kernels(trace):
    return [e for e in trace["traceEvents"] if e.get("cat") == "kernel"]


def microseconds(case, key="samples"):
    return [seconds * 1e6 for seconds in case["processes"][0][key]]


def compare(slowdiff, base, head, *options, exits=(0, 1)):
    files = slowdiff.write("base.json", base), slowdiff.write("head.json", head)
    return slowdiff.json("diff", *files, *options, exits=exits)["cases"][0]


@pytest.mark.parametrize("metric", METRICS)
def test_kernels_that_outlast_their_step_are_still_its_own(slowdiff, metric):
    case = compare(slowdiff, fault("async_base"), fault("async_head"), "--metric", metric)
    assert (case["verdict"], case["ratio"]) == ("slower", approx(2, rel=0.01))
    assert case["base"] == approx(800e-6, rel=0.01)
    assert case["findings"][0]["evidence"]["name"] == "gemm"


def test_a_step_lasts_to_its_last_kernel_less_its_time_in_the_queue(slowdiff):
    case = show(slowdiff, loop(steps=3, waits=False))
    assert microseconds(case) == approx([1627, 1600, 1600])
    assert microseconds(case, "gpu_samples") == approx([1600] * 3)


def test_the_public_overlapping_steps_are_equal(slowdiff, public_data):
    case = slowdiff.json("show", public_data / "kineto/steps_overlap.json.gz")["cases"][0]
    assert microseconds(case, "gpu_samples") == approx([94_500] * 5, rel=0.005)
    assert microseconds(case)[1:] == approx([95_600] * 4, rel=0.005)


def test_work_launched_before_the_recording_is_no_step_s(slowdiff):
    trace = loop(steps=4, waits=False)
    trace = with_events(trace, lambda e: e["cat"] == "kernel" or e["ts"] >= EPOCH_US + 30)
    assert microseconds(show(slowdiff, trace)) == approx([1600] * 3)


def test_a_long_copy_on_another_stream_holds_up_only_its_own_step(slowdiff):
    trace = loop()
    call = event("cuda_runtime", "cudaMemcpyAsync", 1, 1, correlation=900)
    copy = {**event("gpu_memcpy", "Memcpy DtoH", 10, 5000, correlation=900), "tid": 8}
    trace["traceEvents"] += [call, copy]
    assert microseconds(show(slowdiff, trace)) == approx([5010] + [1630] * 5)


def test_a_kernel_whose_launch_was_not_recorded_goes_by_its_number(slowdiff):
    trace = loop(launches=3, waits=False)
    middle = {e["args"]["correlation"] for e in kernels(trace)[1::3]}
    trace = with_events(
        trace, lambda e: e["cat"] == "kernel" or e["args"].get("correlation") not in middle
    )
    assert microseconds(show(slowdiff, trace), "gpu_samples") == approx([2400] * 6)


def test_queued_work_with_no_launches_is_shared_among_the_steps(slowdiff):
    base, head = (
        with_events(loop(kernel=length, waits=False), lambda e: e["cat"] != "cuda_runtime")
        for length in (800, 1600)
    )
    case = compare(slowdiff, base, head)
    assert (case["verdict"], case["base"]) == ("slower", approx(1600e-6, rel=0.01))


@pytest.mark.parametrize("metric", METRICS)
def test_an_empty_last_step_is_left_out(slowdiff, metric):
    base, head = fault("empty_last_step_base"), fault("empty_last_step_head")
    assert compare(slowdiff, base, head, "--metric", metric)["verdict"] == "slower"
    assert show(slowdiff, base)["gpu"]["calls"] == 4


@pytest.mark.parametrize("categories", [(), ("kernel", "cuda_runtime", "gpu_memcpy")])
def test_a_last_step_that_was_stopped_midway_is_left_out(slowdiff, categories):
    trace = with_events(training(steps=4), lambda e: e["cat"] not in categories)
    last = trace["traceEvents"][-1]
    last["dur"] = 1500
    stop = last["ts"] + last["dur"]
    case = show(slowdiff, with_events(trace, lambda e: e["ts"] + e["dur"] <= stop))
    assert len(microseconds(case)) == 3
    assert case["notes"] == ["the last step was cut short, and is left out"]
    assert "incomplete" not in case["gpu"]


def test_a_step_after_a_slow_warm_up_is_kept(slowdiff):
    steps = [event("user_annotation", "ProfilerStep#0", 0, 9000), event("cpu_op", "compile", 1, 80)]
    steps += [event("user_annotation", "ProfilerStep#1", 9000, 50), event("cpu_op", "f", 9001, 9)]
    assert microseconds(show(slowdiff, steps)) == approx([9000, 50])


def test_xla_s_kernels_and_steps(slowdiff):
    six, twelve = fault("xla_gpu_6_steps"), fault("xla_gpu_12_steps")
    gpu = show(slowdiff, six)["gpu"]
    assert (gpu["calls"], gpu["kernel_seconds"]) == (6, approx(4.81e-3, rel=0.002))
    assert compare(slowdiff, six, twelve)["ratio"] == approx(1, rel=0.01)


def test_xla_s_launches_copies_and_derived_lines(slowdiff):
    def xla(pid, tid, name, ts, dur, /, **args):
        return {"ph": "X", "pid": pid, "tid": tid, "name": name, "ts": ts, "dur": dur, "args": args}

    events = []
    for step in range(4):
        host, gpu = 10 + 20 * step, 30 + 500 * step
        copy = {"correlation_id": str(2 * step + 1), "memcpy_details": "kind_src:pinned size:64"}
        kernel = {"correlation_id": str(2 * step + 2)}
        events += [xla(701, 5, "train", host, 20, step_num=str(step))]
        events += [xla(701, 5, "MemcpyH2D", host + 1, 2, **copy)]
        events += [xla(701, 5, "fusion", host + 5, 2, **kernel)]
        events += [xla(1, 13, "MemcpyH2D", gpu, 100, **copy)]
        events += [xla(1, 13, "fusion", gpu + 100, 400, **kernel), xla(1, 99, "jit_f", gpu, 500)]
    for pid, tid, what, name in [
        (1, 0, "process", "/device:GPU:0"),
        (701, 0, "process", "/host:CPU"),
        (1, 13, "thread", "Stream #13(Compute,MemcpyH2D)"),
        (1, 99, "thread", "XLA Modules"),
    ]:
        events += [{**xla(pid, tid, f"{what}_name", 0, 0, name=name), "ph": "M"}]
    case = show(slowdiff, events)
    assert microseconds(case) == approx([520, 500, 500, 500])
    assert (case["gpu"]["kernel_count"], case["gpu"]["copy_bytes"]) == (4, 256)
    assert not {"syncs", "ranges", "incomplete"} & case["gpu"].keys()


@pytest.mark.parametrize("waits", [True, False])
@pytest.mark.parametrize(
    "name", ["decode {}", "step{}", "Iteration {}/100", "frame_{}", "request #{}", "train_step"]
)
def test_steps_that_the_program_names(slowdiff, name, waits):
    five, ten = (loop(steps, name=name, waits=waits) for steps in (5, 10))
    case = compare(slowdiff, five, ten)
    assert case["ratio"] == approx(1)
    assert "the base has 5 steps and the head 10" in case["notes"][0]
    assert compare(slowdiff, ten, loop(5, 1600, name=name, waits=waits))["verdict"] == "slower"


@pytest.mark.parametrize(
    "name", ["layer {}", "conv{}", "aten::mm, seq = {}", "resize {}00", "Optimizer.step#SGD.step"]
)
def test_parts_of_one_pass_are_no_steps(slowdiff, name):
    case = compare(slowdiff, loop(5, name=name), loop(10, name=name))
    assert (case["verdict"], case["ratio"]) == ("slower", approx(2, rel=0.01))


def test_a_named_step_takes_in_what_is_done_before_the_next(slowdiff):
    base, head = (loop(name="decode {}", between=load) for load in (100, 2000))
    assert microseconds(show(slowdiff, base)) == approx([1730] * 6)
    case = compare(slowdiff, base, head)
    assert case["verdict"] == "slower"


def test_a_step_is_not_compared_with_a_whole_trace(slowdiff):
    stepless = with_events(loop(), lambda e: e["cat"] != "user_annotation")
    for sides in ((stepless, loop()), (loop(), stepless)):
        case = compare(slowdiff, *sides, exits=4)
        assert case["verdict"] == "inconclusive"
        assert "a trace without steps" in case["reason"]


def test_a_kernel_that_overruns_later_ones_is_invalid(slowdiff):
    gpu = show(slowdiff, fault("overlong_kernel"))["gpu"]
    assert (gpu["invalid_count"], gpu["kernel_seconds"]) == (1, approx(17 * 800e-6, rel=0.01))
    assert gpu["incomplete"] == ["1 event has an invalid time and was left out"]


@pytest.mark.parametrize(("index", "length"), [(0, 5000), (5, 4e9), (-1, 1e6)])
def test_an_overlong_kernel_is_found_anywhere(slowdiff, index, length):
    trace = loop()
    kernels(trace)[index]["dur"] = length
    gpu = show(slowdiff, trace)["gpu"]
    assert (gpu["invalid_count"], gpu["kernel_seconds"]) == (1, approx(11 * 800e-6))


def test_a_graph_s_branches_and_other_streams_may_overlap(slowdiff):
    events = [event("kernel", "long", 0, 5000, correlation=1)]
    events += [event("kernel", "branch", 10, 20, correlation=1)]
    events += [{**event("kernel", "aside", 40, 20, correlation=2), "tid": 8}]
    assert "incomplete" not in show(slowdiff, events)["gpu"]


def break_kernels(**times):
    def damage(trace):
        for kernel in kernels(trace)[::2]:
            kernel.update(times)
        return trace

    return damage


def stop_recording_the_gpu(after):
    def is_kept(e):
        return e["cat"] not in ("kernel", "cuda_runtime") or e["ts"] < EPOCH_US + after

    return lambda trace: with_events(trace, is_kept)


def recorded_by_us(trace):
    return {**break_kernels(ts=0, dur=0)(trace), "slowdiff": {}}


@pytest.mark.parametrize("clock", [0, EPOCH_US - 1_000_000])
@pytest.mark.parametrize(
    "damage",
    [
        break_kernels(ts=0, dur=0),
        break_kernels(ts=0),
        break_kernels(dur=0),
        recorded_by_us,
        stop_recording_the_gpu(after=3260),
        stop_recording_the_gpu(after=0),
    ],
)
def test_a_broken_trace_never_makes_a_side_faster(slowdiff, damage, clock):
    def on_clock(trace):
        return with_events(trace, change=lambda e: {**e, "ts": max(0, e["ts"] - clock)})

    slowdiff.write("whole.json", on_clock(loop(kernel=1600)))
    slowdiff.write("broken.json", on_clock(damage(loop())))
    slowdiff("show", "broken.json", "-o", "stored.json")
    for broken in ("broken.json", "stored.json"):
        for metric in METRICS:
            for sides in (("whole.json", broken), (broken, "whole.json")):
                output = slowdiff("diff", *sides, "--metric", metric, exits=(0, 2, 4))
                assert "Verdict: faster" not in output.stdout
                assert "incomplete" in output.stdout or output.returncode != 0
            files = ["whole.json"] * 4 + [broken] * 4 + ["whole.json"] * 3
            series = by_id(slowdiff.json("history", *files, "--metric", metric))["trace"]
            assert (series["values"][4:8], series["changes"]) == ([None] * 4, [])
            ends_broken = slowdiff.json("history", *files[:5], "--metric", metric, exits=4)
            assert by_id(ends_broken)["trace"]["lost"]


def test_a_trace_of_nothing_but_invalid_work_is_refused(slowdiff):
    path = slowdiff.write("in.json", [{**event("kernel", "gemm", 0, 0), "ts": 0}])
    assert "invalid time" in slowdiff("show", path, exits=2).stderr


def test_a_broken_trace_can_still_be_slower(slowdiff):
    broken = break_kernels(ts=0, dur=0)(loop(kernel=1600))
    assert compare(slowdiff, loop(), broken)["verdict"] == "slower"
