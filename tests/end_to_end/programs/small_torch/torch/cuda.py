"""An allocator that only keeps the books. The first tensor starts it."""

import sys
from types import SimpleNamespace

deferred, events = [], []
used = peak = 0
is_recording = False
_lazy_call = deferred.append


def is_initialized():
    return peak > 0


def max_memory_allocated():
    return peak


def _record_memory_history(**_options):
    global is_recording
    is_recording = True


class Tensor:
    def __init__(self, size):
        global used, peak
        while deferred:
            deferred.pop()()
        self.size = size
        used += size
        peak = max(peak, used)
        frames, frame = [], sys._getframe(1)
        while frame:
            code = frame.f_code
            frames += [{"filename": code.co_filename, "line": frame.f_lineno, "name": code.co_name}]
            frame = frame.f_back
        self.note("alloc", frames=frames)

    def __del__(self):
        global used
        used -= self.size
        self.note("free_requested")

    def note(self, action, **more):
        if is_recording:
            events.append({"action": action, "addr": id(self), "size": self.size, **more})


is_available = is_current_stream_capturing = synchronize = lambda: False
memory = SimpleNamespace(
    _record_memory_history=_record_memory_history, _snapshot=lambda: {"device_traces": [events]}
)
