"""Kernels tied to operators, lines and ranks, in small traces of our own."""

from contextlib import ExitStack, contextmanager

import pytest
from pytest import approx
from test_trace_import import Loop, diff, event, show

FRAMES = [
    "net/blocks.py(31): forward",
    "nn.Module: Linear_0",
    "torch/nn/modules/linear.py(124): forward",
]
SEQUENCE = {"Sequence number": 7}


@contextmanager
def inside(loop, category, name, tid=1, **args):
    start = loop.host
    loop.host += 1
    yield
    loop.host += 1
    loop.events.append(event(category, name, start, loop.host - start, tid, **args))


def steps_of(body, **top):
    loop = Loop()
    for step in range(6):
        with inside(loop, "user_annotation", f"ProfilerStep#{step}"):
            body(loop)
            loop.synchronise()
    return {"schemaVersion": 1, **top, "traceEvents": loop.events}


def kernel(loop, name, length, **args):
    loop.launch("cudaLaunchKernel", "kernel", name, length, **args)


def model(gemm="gemm_a", forward=500, backward=900, rows=64, generated="triton_poi_fused_add_3"):
    def step(loop):
        inputs = {"Input Dims": [[rows, 8], [8, 8]], "Input type": ["float", "float"]}
        with ExitStack() as calls:
            for frame in FRAMES:
                calls.enter_context(inside(loop, "python_function", frame))
            calls.enter_context(inside(loop, "cpu_op", "aten::mm", **inputs, **SEQUENCE))
            kernel(loop, gemm, forward)
        with inside(loop, "cpu_op", generated):
            kernel(loop, generated, 2000)
        with inside(loop, "cpu_op", "MmBackward0", **SEQUENCE), inside(loop, "cpu_op", "aten::bmm"):
            kernel(loop, "gemm_transposed", backward)

    return steps_of(step)


LINE = {"function": "forward", "file": "net/blocks.py", "line": 31}


def test_a_kernel_has_its_operator_shapes_module_and_line(slowdiff):
    [row] = [row for row in show(slowdiff, model())["gpu"]["work"] if row["name"] == "gemm_a"]
    assert (row["operator"], row["shapes"]) == ("aten::mm", "[[64, 8], [8, 8]]")
    assert (row["module"], row["source"], row["count"]) == ("Linear_0", LINE, 6)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({}, "same_kernel"), ({"gemm": "gemm_b"}, "other_kernel"), ({"rows": 256}, "shapes")],
)
def test_an_operator_is_blamed_for_what_changed_in_it(slowdiff, change, cause):
    [found] = diff(slowdiff, model(), model(forward=2000, **change))["findings"]
    assert (found["evidence"]["operator"], found["evidence"]["cause"]) == ("aten::mm", cause)
    assert (found["source"], found["share"]) == (LINE, approx(1, abs=0.01))


def test_a_backward_operator_leads_to_its_forward_line(slowdiff):
    [found] = diff(slowdiff, model(), model(backward=2000))["findings"]
    assert (found["evidence"]["forward_operator"], found["source"]) == ("aten::mm", LINE)


def test_an_extension_has_no_forward_operator(slowdiff):
    sides = [model(), model(backward=2000)]
    for one in (one for side in sides for one in side["traceEvents"]):
        one["name"] = one["name"].replace("MmBackward0", "torch::autograd::CppNode<Lookup>")
    [found] = diff(slowdiff, *sides)["findings"]
    assert found["evidence"]["operator"] == "aten::bmm"
    assert "forward_operator" not in found["evidence"] and found.get("source") != LINE


def test_a_kernel_that_was_only_numbered_anew_is_not_blamed(slowdiff):
    head = model(forward=1200, generated="triton_poi_fused_add_11")
    found = diff(slowdiff, model(), head)["findings"]
    assert [one["evidence"]["name"] for one in found] == ["gemm_a"]


@pytest.mark.parametrize(
    ("name", "operator"),
    [
        ("aten::mm, seq = 3, op_id = 9", "aten::mm"),
        ("attention", "attention"),
        ("Thunk:#name=jit(f)/dot,hlo_op_id=7#", "jit(f)/dot"),
    ],
)
def test_nvtx_ranges_stand_in_for_operators(slowdiff, name, operator):
    def ranged(gemm, length):
        def step(loop):
            with inside(loop, "user_annotation", name):
                kernel(loop, gemm, length)

        return steps_of(step)

    [found] = diff(slowdiff, ranged("quick", 500), ranged("plain", 900))["findings"]
    assert (found["evidence"]["operator"], found["evidence"]["cause"]) == (operator, "other_kernel")


def xla_trace(number, registers, length):
    def xla(pid, name, ts, dur, /, **args):
        return {"ph": "X", "pid": pid, "tid": 1, "name": name, "ts": ts, "dur": dur, "args": args}

    names = {1: "/device:GPU:0", 701: "/host:CPU"}
    events = [{**xla(pid, "process_name", 0, 0, name=names[pid]), "ph": "M"} for pid in names]
    details = f"regs:{registers} static_shared:0 dynamic_shared:0 grid:8,1,1 block:128,1,1"
    work = {"kernel_details": details, "name": "jit(step)/mlp/dot_general"}
    for step in range(6):
        start, tie = 10 + (length + 50) * step, {"correlation_id": str(step + 1)}
        events += [xla(701, "train", start, length + 50, step_num=str(step))]
        events += [xla(701, "$train.py:12 step", start + 1, 20)]
        events += [xla(701, f"fusion_{number}", start + 5, 2, **tie)]
        events += [xla(1, f"fusion_{number}", start + 10, length, **tie, **work)]
    return events


def test_jax_s_kernels_have_operators_launches_and_lines(slowdiff):
    [found] = diff(slowdiff, xla_trace(3, 32, 400), xla_trace(8, 96, 900))["findings"]
    assert found["evidence"]["operator"] == "jit(step)/mlp/dot_general"
    assert found["evidence"]["launch"] == {"registers": {"base": 32, "head": 96}}
    assert found["source"] == {"function": "step", "file": "train.py", "line": 12}


def write_ranks(slowdiff, folder, loading, communication=300):
    for rank, load in enumerate(loading):

        def step(loop, load=load):
            loop.busy("user_annotation", "load", load)
            kernel(loop, "gemm", 1000)
            kernel(loop, "ncclDevKernel_AllReduce", communication + max(loading) - load)

        slowdiff.write(f"{folder}/{rank}.json", steps_of(step, distributedInfo={"rank": rank}))
    return folder


def test_a_folder_of_ranks_is_one_run_whose_waiting_is_told_from_communication(slowdiff):
    report = slowdiff.json("show", write_ranks(slowdiff, "run", [100, 100, 900]))
    [case] = report["cases"]
    ranks = case["gpu"]["ranks"]
    assert [rank["communication_seconds"] for rank in ranks] == approx([300e-6] * 3)
    assert [rank["waiting_seconds"] for rank in ranks] == approx([800e-6, 800e-6, 0])
    [late] = [found for found in report["findings"] if found["kind"] == "gpu_collective"]
    assert (late["evidence"]["rank"], late["evidence"]["name"]) == (2, "load")


@pytest.mark.parametrize(
    ("head", "evidence"),
    [
        (([100, 900, 100],), {"cause": "late_rank", "rank": 1, "name": "load"}),
        (([100, 100, 100], 1000), {"cause": "communication"}),
        (([900, 900, 900],), {"cause": "host", "name": "load"}),
    ],
)
def test_a_diff_of_ranks_blames_one_rank_the_network_or_all(slowdiff, head, evidence):
    sides = write_ranks(slowdiff, "base", [100] * 3), write_ranks(slowdiff, "head", *head)
    [found] = slowdiff.json("diff", *sides, exits=1)["cases"][0]["findings"]
    assert evidence.items() <= found["evidence"].items()


def test_threads_that_only_wait_are_not_blamed(slowdiff):
    def trace(length):
        events = []
        for step in range(20):
            start = 1000 + step * length
            events.append(event("user_annotation", f"ProfilerStep#{step}", start, length, 1))
            events.append(event("cpu_op", "aten::copy_", start, length - 5, 1))
            for thread in 2, 3:
                events.append(event("python_function", "q.py(9): get", start, length - 5, thread))
        return {"traceEvents": events}

    [found] = diff(slowdiff, trace(10000), trace(20000))["findings"]
    assert "aten::copy_" in found["message"]
