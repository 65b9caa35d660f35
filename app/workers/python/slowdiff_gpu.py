"""Synchronises and times the GPU, if the user's code has put PyTorch or CuPy on one."""

from __future__ import annotations

import contextlib
import sys
from typing import Any

# For a PyTorch that does not tell the cache's size. No GPU's is larger.
LARGEST_L2_BYTES = 256 << 20
# Two synchronisations of an idle GPU differ by less.
JITTER_SECONDS = 20e-6


class Gpu:
    def __init__(self) -> None:
        self.cupy_works: bool | None = None
        self.events: list[Any] = []
        self.stream: tuple[Any, ...] = ()  # where events are recorded, unless on the current one
        self.started = False
        self.l2_buffers: dict[object, Any] = {}  # by device

    def torch_cuda(self) -> Any:
        # Never imported or initialised from here: that would change what is measured.
        cuda = getattr(sys.modules.get("torch"), "cuda", None)
        if cuda is None:
            return None
        in_use = getattr(cuda, "is_initialized", None) or cuda.is_available
        return cuda if in_use() else None

    def torch_devices(self, cuda: Any) -> list[tuple[int, ...]]:
        """The arguments that name each device in use. Touching another would make it a context."""
        count = cuda.device_count() if hasattr(cuda, "device_count") else 1
        if count <= 1:
            return [()]
        # PyTorch has no public way to ask.
        native = getattr(sys.modules["torch"], "_C", None)
        has_context = getattr(native, "_cuda_hasPrimaryContext", lambda _: True)
        return [(index,) for index in range(count) if has_context(index)]

    def cupy_cuda(self) -> Any:
        cuda = getattr(sys.modules.get("cupy"), "cuda", None)
        if cuda is not None and self.cupy_works is None:
            self.cupy_works = False
            with contextlib.suppress(Exception):  # no driver or no device
                cuda.runtime.deviceSynchronize()
                self.cupy_works = True
        return cuda if self.cupy_works else None

    def is_used(self) -> bool:
        return bool(self.torch_cuda() or self.cupy_cuda())

    def synchronize(self) -> None:
        if cuda := self.torch_cuda():
            for device in self.torch_devices(cuda):
                cuda.synchronize(*device)
        if cuda := self.cupy_cuda():
            cuda.runtime.deviceSynchronize()

    def flush_l2(self) -> None:
        """Writing a buffer of the cache's size evicts what was there."""
        if cuda := self.torch_cuda():
            torch = sys.modules["torch"]
            for device in self.torch_devices(cuda):
                index = device[0] if device else 0
                if index not in self.l2_buffers:
                    card = cuda.get_device_properties(index)
                    size = getattr(card, "L2_cache_size", LARGEST_L2_BYTES)
                    place = f"cuda:{index}"
                    self.l2_buffers[index] = torch.empty(size, dtype=torch.uint8, device=place)
                self.l2_buffers[index].zero_()
        elif cuda := self.cupy_cuda():
            key = ("cupy", cuda.runtime.getDevice())
            if key not in self.l2_buffers:
                size = cuda.Device().attributes["L2CacheSize"]
                self.l2_buffers[key] = sys.modules["cupy"].empty(size, dtype="uint8")
            self.l2_buffers[key].fill(0)
        self.synchronize()

    def record_start(self) -> None:
        if not self.events:
            if hasattr(cuda := self.torch_cuda(), "Event"):
                for device in self.torch_devices(cuda)[:1]:
                    self.events = [cuda.Event(enable_timing=True) for _ in range(4)]
                    self.stream = tuple(map(cuda.default_stream, device)) if device else ()
            elif hasattr(cuda := self.cupy_cuda(), "Event"):
                self.events = [cuda.Event() for _ in range(4)]
        self.started = bool(self.events)
        if self.started:
            self.events[0].record(*self.stream)

    def record_stop(self) -> None:
        """Call it before `synchronize`, whose return would otherwise count as the GPU's time."""
        if self.started:
            self.events[1].record(*self.stream)

    def record_idle(self) -> None:
        """Call it after `synchronize`: the stop event waits only for the work of its own stream."""
        if self.started:
            self.events[2].record(*self.stream)

    def seconds_between(self, first: Any, last: Any) -> float:
        if hasattr(first, "elapsed_time"):
            return float(first.elapsed_time(last)) * 1e-3
        return float(self.cupy_cuda().get_elapsed_time(first, last)) * 1e-3

    def elapsed(self) -> float:
        """Seconds from the start to the end of the work on any stream; 0 without events."""
        if not self.started:
            return 0
        start, stop, idle, idle_again = self.events
        self.synchronize()
        idle_again.record(*self.stream)
        self.synchronize()
        # Where the first wait outlasted a wait for nothing, another stream or device worked on.
        latency = self.seconds_between(idle, idle_again)
        elsewhere = self.seconds_between(stop, idle) - latency
        is_real = elsewhere > max(latency, JITTER_SECONDS)
        return self.seconds_between(start, stop) + (elsewhere if is_real else 0)

    def peak_bytes(self) -> int:
        """Of PyTorch's tensors, on the device that has had the most."""
        with contextlib.suppress(Exception):
            if cuda := self.torch_cuda():
                return max(int(cuda.max_memory_allocated(*one)) for one in self.torch_devices(cuda))
        return 0

    def describe(self) -> dict[str, str]:
        with contextlib.suppress(Exception):
            if cuda := self.torch_cuda():
                return {"gpu.name": cuda.get_device_name(*self.torch_devices(cuda)[0])}
            if cuda := self.cupy_cuda():
                properties = cuda.runtime.getDeviceProperties(cuda.runtime.getDevice())
                return {"gpu.name": properties["name"].decode()}
        return {}
