"""Synchronises and times the GPU, if the user's code has put PyTorch or CuPy on one."""

from __future__ import annotations

import contextlib
import sys
from typing import Any


class Gpu:
    def __init__(self) -> None:
        self.cupy_works: bool | None = None
        self.events: list[Any] = []
        self.stream: tuple[Any, ...] = ()  # where events are recorded, unless on the current one
        self.started = False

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

    def record_start(self) -> None:
        if not self.events:
            if hasattr(cuda := self.torch_cuda(), "Event"):
                for device in self.torch_devices(cuda)[:1]:
                    self.events = [cuda.Event(enable_timing=True) for _ in range(2)]
                    self.stream = tuple(map(cuda.default_stream, device)) if device else ()
            elif hasattr(cuda := self.cupy_cuda(), "Event"):
                self.events = [cuda.Event() for _ in range(2)]
        self.started = bool(self.events)
        if self.started:
            self.events[0].record(*self.stream)

    def record_stop(self) -> None:
        """Call it after `synchronize`: an event waits only for the work of its own stream."""
        if self.started:
            self.events[1].record(*self.stream)

    def elapsed(self) -> float:
        """Seconds between the two events; 0 if there were none."""
        if not self.started:
            return 0
        start, stop = self.events
        self.synchronize()  # for the last event itself
        if hasattr(start, "elapsed_time"):
            return float(start.elapsed_time(stop)) * 1e-3
        return float(self.cupy_cuda().get_elapsed_time(start, stop)) * 1e-3

    def describe(self) -> dict[str, str]:
        with contextlib.suppress(Exception):
            if cuda := self.torch_cuda():
                return {"gpu.name": cuda.get_device_name(*self.torch_devices(cuda)[0])}
            if cuda := self.cupy_cuda():
                properties = cuda.runtime.getDeviceProperties(cuda.runtime.getDevice())
                return {"gpu.name": properties["name"].decode()}
        return {}
