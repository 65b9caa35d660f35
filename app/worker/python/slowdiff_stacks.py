"""Samples Python stacks on CPU time, in every thread that runs."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
import threading
import time
from types import FrameType

PERIOD_SECONDS = 0.001
OWN_FOLDER = os.path.dirname(__file__)


def frames_of(frame: FrameType | None) -> tuple[str, ...]:
    names = []
    while frame is not None:
        code = frame.f_code
        if os.path.dirname(code.co_filename) != OWN_FOLDER:
            name = getattr(code, "co_qualname", code.co_name)
            names.append(f"{name} ({os.path.basename(code.co_filename)})")
        frame = frame.f_back
    return tuple(reversed(names))


def cpu_seconds(thread: threading.Thread) -> float:
    # The clock's id, as pthread_getcpuclockid makes it; that call is unsafe once a thread ends.
    return time.clock_gettime((~(thread.native_id or 0) << 3) | 6)


class Sampler:
    """Signal handlers run only on the main thread, between bytecodes, so a thread of ours watches
    the others, and each stack is weighed by the CPU time that its thread used since the last."""

    def __init__(self) -> None:
        self.stacks: dict[tuple[str, ...], float] = {}
        self.used: dict[int | None, float] = {}
        self.stopping = threading.Event()
        self.watcher = threading.Thread(target=self.watch_threads, daemon=True)

    def add(self, thread: threading.Thread, frame: FrameType | None) -> None:
        with contextlib.suppress(OSError):  # the thread has ended
            now = cpu_seconds(thread)
            spent, self.used[thread.native_id] = now - self.used.get(thread.native_id, 0), now
            if spent > 0 and (frames := frames_of(frame)):
                self.stacks[frames] = self.stacks.get(frames, 0) + spent

    def watch_threads(self) -> None:
        while not self.stopping.wait(2 * PERIOD_SECONDS):
            ours = (self.watcher, threading.main_thread())
            for thread in threading.enumerate():
                if thread not in ours and thread.ident is not None:
                    self.add(thread, sys._current_frames().get(thread.ident))

    def start(self) -> None:
        for thread in threading.enumerate():
            self.add(thread, None)
        main = threading.main_thread()
        signal.signal(signal.SIGPROF, lambda _, frame: self.add(main, frame))
        signal.siginterrupt(signal.SIGPROF, False)
        signal.setitimer(signal.ITIMER_PROF, PERIOD_SECONDS, PERIOD_SECONDS)
        self.watcher.start()

    def stop(self) -> None:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, signal.SIG_IGN)
        self.stopping.set()
        self.watcher.join()
