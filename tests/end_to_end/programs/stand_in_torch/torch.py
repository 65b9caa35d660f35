"""As much of PyTorch as gpu-check uses, on the CUDA stand-in. Its traces are made up."""

from __future__ import annotations

import ctypes
import json
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Callable

runtime = ctypes.CDLL(None)


class Anything:
    """A tensor, or whatever else does not matter here."""

    def __getattr__(self, name: str) -> Anything:
        return self

    def ignore(self, *arguments: Any, **options: Any) -> Anything:
        return self

    __call__ = __matmul__ = __mod__ = __enter__ = ignore

    def __exit__(self, *error: object) -> None:
        pass


def __getattr__(name: str) -> Anything:
    return Anything()


class Profile(Anything):
    has_profiled = False

    def __init__(self, on_trace_ready: Callable[[Profile], None], **options: Any) -> None:
        assert not Profile.has_profiled, "an older CUPTI joins graphs wrongly in a second profile"
        Profile.has_profiled = True
        on_trace_ready(self)

    def export_chrome_trace(self, path: str) -> None:
        events = []
        for step in range(10):
            shared = {"ph": "X", "pid": 1, "tid": 1, "args": {"correlation": step + 1}}
            for category, name, start, length in (
                ("user_annotation", f"ProfilerStep#{step}", 0, 1000),
                ("cuda_runtime", "cudaLaunchKernel", 10, 10),
                ("kernel", "made_up", 100, 500),
            ):
                start += 1000 * (step + 1)
                events += [{**shared, "cat": category, "name": name, "ts": start, "dur": length}]
        Path(path).write_text(json.dumps({"traceEvents": events}))


cuda = SimpleNamespace(
    is_initialized=lambda: True,
    get_device_name=lambda index: "CUDA stand-in (not a GPU)",
    synchronize=runtime.cudaDeviceSynchronize,
    empty_cache=Anything(),
    CUDAGraph=Anything(),
    graph=Anything(),
)
linalg = SimpleNamespace(solve=lambda a, b: runtime.cudaStandInLaunch(b"getrf", 100, None))
profiler = SimpleNamespace(profile=Profile, schedule=Anything())
