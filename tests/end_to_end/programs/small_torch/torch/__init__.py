"""As much of PyTorch as our hooks use. Its one operator sleeps, and its profiler notes that."""

import json
import time
from pathlib import Path
from types import SimpleNamespace

from . import cuda as cuda
from . import optim as optim

events = []


def begin(name, category="user_annotation", **arguments):
    event = {"ph": "X", "cat": category, "name": name, "pid": 1, "tid": 1, "args": arguments}
    return {**event, "ts": time.monotonic() * 1e6}


def end(event):
    events.append({**event, "dur": time.monotonic() * 1e6 - event["ts"]})


def mm(kind):
    event = begin("aten::mm", "cpu_op", **{"Input Dims": [[8, 8]], "Input type": [kind]})
    time.sleep(0.02 if kind == "double" else 0.004)
    end(event)


class Profile:
    def __init__(self, **_options):
        self.start, self.stop, self.top = events.clear, lambda: None, {}
        self.add_metadata = self.top.__setitem__

    def export_chrome_trace(self, path):
        Path(path).write_text(json.dumps({**self.top, "traceEvents": events}))


get_num_threads = get_num_interop_threads = lambda: 3
autograd = SimpleNamespace(
    _profiler_enabled=lambda: False,
    _record_function_with_args_enter=begin,
    _record_function_with_args_exit=end,
)
nn = SimpleNamespace(Module=SimpleNamespace(_call_impl=lambda: None))
profiler = SimpleNamespace(profile=Profile, ProfilerActivity=SimpleNamespace(CPU="cpu"))
