"""Regressions planted in public traces, each with what its first finding must hold."""

import re
from dataclasses import dataclass, field
from typing import Callable

from trace_edits import DEVICE, OPERATORS, Trace, delay_rank

VIT, MI300, BERT, COMPILED = "vit_h100", "vit_mi300", "bert_small_h100", "torch_compile"
RESNET, OLD_RESNET, VLLM = "steps_overlap", "2021_resnet50_workers0", "vllm_graph_decode"
WHOLE = [VIT, MI300, BERT, COMPILED, RESNET, OLD_RESNET, VLLM, "alexnet_a100", "hta_diff_control"]
ADDMM, ATTENTION = "aten::addmm", "aten::_flash_attention_forward"
NORM = "aten::native_layer_norm"


@dataclass
class Regression:
    trace: str
    plant: Callable
    kind: str
    cause: str
    says: str
    metric: str = "gpu"
    launch: list = field(default_factory=list)

    def write(self, data, folder):
        """The base and the head."""
        kineto = data / "kineto"
        if self.trace != "ranks":
            trace = Trace(kineto / f"{self.trace}.json.gz")
            base = trace.write(folder / "base.json")
            self.plant(trace)
            return base, trace.write(folder / "head.json")
        ranks = [Trace(path) for path in sorted((kineto / "ranks").iterdir())]
        self.plant(ranks)
        for index, trace in enumerate(ranks):
            trace.write(folder / "head" / f"{index}.json")
        return kineto / "ranks", folder / "head"

    def is_named_by(self, case):
        first = case["findings"][0] if case["findings"] else {"kind": "", "evidence": {}}
        evidence = first["evidence"]
        return (
            (case["verdict"], first["kind"]) == ("slower", self.kind)
            and evidence.get("cause") == self.cause
            and self.says in first["message"]
            and list(evidence.get("launch", [])) == self.launch
        )


def kernel(trace, plant, cause, says, launch=()):
    return Regression(trace, plant, "gpu_kernel", cause, says, launch=list(launch))


def slower(operator, factor, **arguments):
    return lambda trace: trace.slow_down(trace.kernels_of(operator), factor, **arguments)


def longer_sequences(shape):
    return [4 * shape[0], *shape[1:]] if len(shape) > 1 else shape


def in_float(name):
    return name.replace("c10::BFloat16", "float")


def recompiled_and_slower(trace):
    for event in trace.named("^triton_"):
        event["name"] = re.sub(r"\d+$", lambda number: str(int(number[0]) + 7), event["name"])
    trace.slow_down(trace.named("mul_silu", DEVICE), 12)


def waits_after(operator, length, call):
    nested = [("cpu_op", "aten::item"), ("cpu_op", "aten::_local_scalar_dense")]
    return lambda t: t.insert_after(
        t.named(operator, OPERATORS), length, *nested, ("cuda_runtime", call)
    )


def allocates_after(operator, length, call):
    nested = [("cpu_op", "aten::empty"), ("cuda_runtime", call)]
    return lambda t: t.insert_after(t.named(operator, OPERATORS), length, *nested)


def unpinned(factor):
    def plant(trace):
        copies = trace.named(r"HtoD \(Pinned", DEVICE)
        trace.slow_down(copies, factor)
        for copy in copies:
            copy["name"] = copy["name"].replace("Pinned", "Pageable")

    return plant


def slow_hook(trace):
    frames = [("python_function", "hooks/stats.py(14): log_layer")]
    frames += [("python_function", "json/encoder.py(183): encode")]
    trace.insert_after(trace.named("^nn.Module: ViTLayer"), 400, *frames)


def slow_network(ranks):
    for trace in ranks:
        collectives = trace.named("^nccl", DEVICE)
        trace.make_room((e["ts"] + e["dur"], 30_000) for e in collectives)
        for event in collectives:
            event["dur"] += 30_000


def late(rank, where):
    return Regression(
        "ranks",
        lambda ranks: delay_rank(ranks, rank, where, 150_000),
        "gpu_collective",
        "late_rank",
        f"rank {rank} is late",
        "wall",
    )


def host(trace, plant, kind, cause, says):
    return Regression(trace, plant, kind, cause, says, "wall")


CORPUS = {
    "same kernel": kernel(VIT, slower(ATTENTION, 4), "same_kernel", ATTENTION),
    "same kernel, AMD": kernel(MI300, slower(ADDMM, 2), "same_kernel", ADDMM),
    "same kernel, backward": kernel(
        RESNET, slower("aten::convolution_backward", 1.5), "same_kernel", "backward of aten::conv"
    ),
    "same kernel, recompiled": kernel(COMPILED, recompiled_and_slower, "same_kernel", "mul_silu"),
    "same kernel, in a graph": kernel(
        VLLM,
        lambda t: t.slow_down(t.named("_topk_forward", DEVICE), 30),
        "same_kernel",
        "_topk_forward",
    ),
    "registers": kernel(
        VIT, slower(NORM, 5, **{"registers per thread": 168}), "launch", "occupancy", ["registers"]
    ),
    "shared memory": kernel(
        VIT,
        slower("aten::gelu", 8, **{"shared memory": 98304}),
        "launch",
        "occupancy",
        ["shared_bytes"],
    ),
    "grid": kernel(BERT, slower(ADDMM, 3, grid=[2, 1, 1]), "launch", ADDMM, ["grid"]),
    "block": kernel(
        OLD_RESNET,
        slower("aten::threshold_backward", 6, block=[32, 1, 1]),
        "launch",
        "aten::threshold_backward",
        ["block"],
    ),
    "more calls": kernel(VIT, lambda t: t.repeat(ATTENTION, 3), "more_calls", "12 -> 48 calls"),
    "more calls, training": kernel(
        RESNET,
        lambda t: t.repeat("aten::cudnn_batch_norm", 2),
        "more_calls",
        "aten::cudnn_batch_norm",
    ),
    "shapes": kernel(
        VIT,
        lambda t: t.change_inputs(ADDMM, 3, "Input Dims", longer_sequences),
        "shapes",
        "larger shapes",
    ),
    "shapes, AMD": kernel(
        MI300,
        lambda t: t.change_inputs(ATTENTION, 4, "Input Dims", longer_sequences),
        "shapes",
        "[16, 197, 12, 64]",
    ),
    "data type": kernel(
        VIT,
        lambda t: t.change_inputs(ADDMM, 2, "Input type", in_float),
        "data_type",
        "BFloat16 -> float",
    ),
    "data type, text": kernel(
        BERT, lambda t: t.change_inputs(ADDMM, 3, "Input type", in_float), "data_type", ADDMM
    ),
    "other kernel": kernel(
        VIT, lambda t: t.replace_kernels(ADDMM, 2, "generic_gemm"), "other_kernel", "generic_gemm"
    ),
    "other kernel, training": kernel(
        RESNET,
        lambda t: t.replace_kernels("aten::cudnn_convolution", 2, "naive_conv"),
        "other_kernel",
        "aten::cudnn_convolution",
    ),
    "lost graph": host(VLLM, lambda t: t.unroll_graph(80), "gpu_idle", "lost_graph", "graph lost"),
    "synchronisation": host(
        VIT,
        waits_after("^aten::gelu$", 400, "cudaStreamSynchronize"),
        "gpu_sync",
        "synchronisation",
        "aten::item",
    ),
    "synchronisation, AMD": host(
        MI300,
        waits_after("^aten::layer_norm$", 200, "hipStreamSynchronize"),
        "gpu_sync",
        "synchronisation",
        "modeling_vit.py",
    ),
    "allocator": host(
        BERT,
        allocates_after("^aten::linear$", 300, "cudaMalloc"),
        "gpu_idle",
        "allocator",
        "cudaMalloc",
    ),
    "allocator, training": host(
        RESNET,
        allocates_after("^aten::batch_norm$", 500, "cudaFree"),
        "gpu_idle",
        "allocator",
        "cudaFree",
    ),
    "pageable copy": Regression(
        "hta_diff_control", unpinned(100), "gpu_transfer", "pageable", "HtoD"
    ),
    "slow hook": host(VIT, slow_hook, "gpu_idle", "host", "hooks/stats.py:14"),
    "slow loader": host(
        OLD_RESNET,
        lambda t: t.stretch(t.named("^enumerate.DataLoader"), 80_000),
        "gpu_idle",
        "host",
        "DataLoader",
    ),
    "late rank 1": late(1, "## data_load ##"),
    "late rank 0": late(0, "## forward ##"),
    "slow network": host("ranks", slow_network, "gpu_collective", "communication", "communication"),
}
