"""Records PyTorch's operators with its own profiler, under the lines and modules that call them."""

from __future__ import annotations

import contextlib
import os
import sys
from types import CodeType, FrameType
from typing import Any

OWN_FOLDER = os.path.dirname(__file__)
LIBRARY = os.path.dirname(os.__file__)
# A loop in Python would otherwise fill the memory with lines.
MOST_RANGES = 200_000


def is_users(path: str) -> bool:
    if path.startswith("<"):
        return path in ("<stmt>", "<setup>", "<string>")
    is_installed = "/site-packages/" in path or "/dist-packages/" in path
    return not (is_installed or path.startswith((LIBRARY, OWN_FOLDER)) or "torchinductor_" in path)


def thread_counts() -> dict[str, str]:
    torch: Any = sys.modules.get("torch")
    with contextlib.suppress(Exception):
        return {
            "torch.threads": str(int(torch.get_num_threads())),
            "torch.interop_threads": str(int(torch.get_num_interop_threads())),
        }
    return {}


class Lines:
    """Keeps a range open for each running line of the user's, and each running module. The
    profiler's own stacks give only the line on which a function begins."""

    def __init__(self) -> None:
        torch = sys.modules["torch"]
        self.begin = torch.autograd._record_function_with_args_enter
        self.end = torch.autograd._record_function_with_args_exit
        self.module_call = torch.nn.Module._call_impl.__code__
        self.open: dict[FrameType, object] = {}
        self.users: dict[str, bool] = {}
        self.modules: dict[int, str] = {}
        self.classes: dict[str, int] = {}
        self.count = 0
        # torch.compile would otherwise try to compile these.
        frames = sys.modules.get("torch._dynamo.eval_frame")
        for method in vars(Lines).values() if hasattr(frames, "skip_code") else ():
            if hasattr(method, "__code__"):
                frames.skip_code(method.__code__)  # type: ignore[union-attr]

    def is_users(self, code: CodeType) -> bool:
        path = code.co_filename
        if path not in self.users:
            self.users[path] = is_users(path)
        return self.users[path]

    def start(self, frame: FrameType | None) -> None:
        if frame is not None:
            self.start(frame.f_back)
            if self.is_users(frame.f_code):
                frame.f_trace = self.on_line
                self.on_line(frame, "line", None)

    def stop(self) -> None:
        for frame in reversed(list(self.open)):
            frame.f_trace = None
            self.end(self.open.pop(frame))

    def on_call(self, frame: FrameType, _event: str, _argument: object) -> Any:
        if self.count > MOST_RANGES:
            return None
        if frame.f_code is not self.module_call:
            return self.on_line if self.is_users(frame.f_code) else None
        module = frame.f_locals["self"]
        if id(module) not in self.modules:
            kind = type(module).__name__
            self.classes[kind] = self.classes.get(kind, -1) + 1
            self.modules[id(module)] = f"nn.Module: {kind}_{self.classes[kind]}"
        frame.f_trace_lines = False
        self.open[frame] = self.begin(self.modules[id(module)])
        return self.on_line

    def on_line(self, frame: FrameType, event: str, _argument: object) -> Any:
        if event != "exception" and frame in self.open:
            self.end(self.open.pop(frame))
        if event == "line" and self.count <= MOST_RANGES:
            self.count += 1
            code = frame.f_code
            name = f"line: {code.co_filename}({frame.f_lineno}): {code.co_name}"
            self.open[frame] = self.begin(name)
        return self.on_line


class Recorder:
    """Leaves PID.json in `folder`, or else PID.txt with the reason. It never raises."""

    def __init__(self, folder: str) -> None:
        self.stem = os.path.join(folder, str(os.getpid()))
        self.profile: Any = None

    def give_up(self, reason: str) -> None:
        with open(self.stem + ".txt", "w") as file:
            file.write(reason)

    def start(self) -> None:
        torch = sys.modules["torch"]
        try:
            if torch.autograd._profiler_enabled():
                return self.give_up("the program runs PyTorch's profiler itself")
            kinds = torch.profiler.ProfilerActivity
            on_gpu = [kinds.CUDA] if torch.cuda.is_available() else []
            self.lines = Lines()
            profile = torch.profiler.profile(activities=[kinds.CPU, *on_gpu], record_shapes=True)
            profile.start()
            self.whole = self.lines.begin("ProfilerStep#0")
        except Exception as error:
            return self.give_up(f"PyTorch's profiler did not start: {error}")
        self.profile = profile
        self.lines.start(sys._getframe())
        sys.settrace(self.lines.on_call)

    def stop(self, reason_to_discard: str = "") -> None:
        profile, self.profile = self.profile, None
        if profile is None:
            return
        sys.settrace(None)
        try:
            self.lines.stop()
            if (cuda := sys.modules["torch"].cuda).is_initialized():
                cuda.synchronize()
            self.lines.end(self.whole)
            for key, value in thread_counts().items():
                profile.add_metadata(key, value)
            profile.stop()
            if reason_to_discard:
                return self.give_up(reason_to_discard)
            profile.export_chrome_trace(self.stem + ".part")
            os.rename(self.stem + ".part", self.stem + ".json")
        except Exception as error:
            self.give_up(f"PyTorch's profiler failed: {error}")
