"""Counts how often each line of Python runs, and writes that as Cachegrind would."""

from __future__ import annotations

import atexit
import os
import sys
import threading
from types import CodeType, FrameType
from typing import Any


def count_lines(folder: str) -> None:
    tracers: dict[tuple[CodeType, str], Any] = {}
    files: list[tuple[CodeType, dict[int, int]]] = []

    def tracer_of(code: CodeType) -> Any:
        lines: dict[int, int] = {}
        files.append((code, lines))

        def on_event(frame: FrameType, event: str, _argument: object) -> Any:
            if event == "line":
                lines[frame.f_lineno] = lines.get(frame.f_lineno, 0) + 1
            return on_event

        return on_event

    def on_call(frame: FrameType, _event: str, _argument: object) -> Any:
        # Equal code from two files compares equal.
        key = (frame.f_code, frame.f_code.co_filename)
        if key not in tracers:
            tracers[key] = tracer_of(frame.f_code)
        return tracers[key]

    def write() -> None:
        sys.settrace(None)
        with open(os.path.join(folder, f"{os.getpid()}.out"), "w", errors="surrogateescape") as out:
            for code, lines in list(files):
                out.write(f"fl={code.co_filename}\nfn={code.co_name}\n")
                out.writelines(f"{line} {count}\n" for line, count in list(lines.items()))

    atexit.register(write)
    threading.settrace(on_call)
    sys.settrace(on_call)
