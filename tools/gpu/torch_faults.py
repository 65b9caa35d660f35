"""torch_faults.py FAULT sound|faulty FILE: records a trace of that step."""

from __future__ import annotations

import sys
import time
from pathlib import Path
from typing import Any, Callable

import torch  # type: ignore[import-not-found]

Step = Callable[[], object]


def square(size: int, dtype: Any = torch.float16) -> Any:
    return torch.rand(size, size, device="cuda", dtype=dtype)


def larger_batch(faulty: bool) -> Step:
    weights = square(4096)
    batch = weights.repeat(3 if faulty else 1, 1)
    return lambda: batch @ weights


def wider_type(faulty: bool) -> Step:
    weights = square(4096, torch.float64 if faulty else torch.float16)
    return lambda: weights @ weights


def no_tensor_cores(faulty: bool) -> Step:
    torch.set_float32_matmul_precision("highest" if faulty else "high")
    weights = square(4096, torch.float32)
    return lambda: weights @ weights


def recomputation(faulty: bool) -> Step:
    weights = square(4096)

    def recomputation_step() -> None:
        for _ in range(5 if faulty else 2):
            torch.mm(weights, weights)

    return recomputation_step


def hot_index(faulty: bool) -> Step:
    sums, values = torch.zeros(1 << 22, device="cuda"), torch.ones(1 << 22, device="cuda")
    index = torch.arange(1 << 22, device="cuda") % (4 if faulty else 1 << 22)
    return lambda: sums.scatter_add_(0, index, values)


def pageable_batch(faulty: bool) -> Step:
    batch = torch.ones(1 << 25, pin_memory=not faulty)
    return lambda: batch.to("cuda", non_blocking=True)


def logged_value(faulty: bool) -> Step:
    values = square(4096)

    def step() -> None:
        for _ in range(30):
            total = values.sum()
            if faulty:
                total.item()

    return step


def emptied_cache(faulty: bool) -> Step:
    values = square(8192)

    def step() -> None:
        values.neg()
        if faulty:
            torch.cuda.empty_cache()

    return step


def lost_graph(faulty: bool) -> Step:
    values = square(64)

    def step() -> None:
        for _ in range(200):
            values.neg_()

    if faulty:
        return step
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return lambda: graph.replay()


def slow_host(faulty: bool) -> Step:
    weights = square(2048)

    def prepare() -> None:
        time.sleep(0.005 if faulty else 0)

    def step() -> None:
        prepare()
        torch.mm(weights, weights)

    return step


def record(step: Step, path: Path) -> None:
    steps = torch.profiler.schedule(wait=3, warmup=3, active=10, repeat=1)
    with torch.profiler.profile(
        schedule=steps,
        record_shapes=True,
        with_stack=True,
        on_trace_ready=lambda profile: profile.export_chrome_trace(str(path)),
    ) as profiler:
        for _ in range(16):
            step()
            torch.cuda.synchronize()
            profiler.step()


fault, side, file = sys.argv[1:]
unfinished = Path(f"{file}.part")  # so that --resume never finds half a trace
record(globals()[fault](side == "faulty"), unfinished)
unfinished.rename(file)
