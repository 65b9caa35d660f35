"""Samples Python stacks on CPU time, in every thread that runs and every child that is forked."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
import threading
import time
from types import CodeType, FrameType
from typing import Callable, Dict, Tuple

PERIOD_SECONDS = 0.001
OWN_FOLDER = os.path.dirname(__file__)

Frames = Tuple[str, ...]  # outermost first; each is "function (file)", a tab, and its module
Stacks = Dict[Frames, float]


def frame_name(code: CodeType, module: object) -> str:
    name = getattr(code, "co_qualname", code.co_name)
    return f"{name} ({os.path.basename(code.co_filename)})\t{module}"


def frames_of(frame: FrameType | None) -> Frames:
    names = []
    while frame is not None:
        code = frame.f_code
        if os.path.dirname(code.co_filename) != OWN_FOLDER:
            names.append(frame_name(code, frame.f_globals.get("__name__")))
        frame = frame.f_back
    return tuple(reversed(names))


class ThreadWatch:
    """Weighs each stack by the CPU time that its thread used since the last look at it."""

    def __init__(self, keep: Callable[[Frames, float], None]) -> None:
        self.keep = keep
        self.used: dict[int, float] = {}

    def look_at(self, native_id: int, frame: FrameType | None) -> None:
        with contextlib.suppress(OSError):  # the thread has ended
            # The clock's id, as pthread_getcpuclockid makes it; that is unsafe once a thread ends.
            now = time.clock_gettime((~native_id << 3) | 6)
            spent, self.used[native_id] = now - self.used.get(native_id, 0), now
            if spent > 0 and (frames := frames_of(frame)):
                self.keep(frames, spent)

    def look_at_others(self) -> None:
        """All threads but the main one and the caller's."""
        skipped = (threading.current_thread(), threading.main_thread())
        for thread in threading.enumerate():
            if thread not in skipped and thread.native_id and thread.ident:
                self.look_at(thread.native_id, sys._current_frames().get(thread.ident))


class ChildLog:
    """Carries the samples of forked children to the worker, through a file that they append to."""

    def __init__(self) -> None:
        # Imported here, since no timed process needs them.
        import fcntl
        import mmap
        import tempfile

        # Not a file object: Python 3.9 crashes on one that a fork hook keeps open to the end.
        self.descriptor, path = tempfile.mkstemp(prefix="slowdiff-")
        os.unlink(path)
        fcntl.fcntl(self.descriptor, fcntl.F_SETFL, os.O_APPEND)
        self.identity = os.fstat(self.descriptor)
        self.is_open = mmap.mmap(-1, 1)  # a flag that the children share

    def write(self, frames: Frames, spent: float) -> None:
        # A child may have closed the descriptor, and be using its number for a file of its own.
        if self.is_open[0] and os.path.samestat(os.fstat(self.descriptor), self.identity):
            line = "\0".join([repr(spent), *frames]) + "\n"
            os.write(self.descriptor, line.encode(errors="replace"))

    def read_into(self, keep: Callable[[Frames, float], None]) -> None:
        written = os.pread(self.descriptor, os.fstat(self.descriptor).st_size, 0)
        for line in written.split(b"\n")[:-1]:
            spent, *frames = line.decode().split("\0")
            with contextlib.suppress(ValueError):  # a file name with a newline in it
                keep(tuple(frames), float(spent))

    def follow_this_child(self) -> None:
        """By a thread alone: a timer would outlive an exec, and its signal kill the program."""
        watch, forker = ThreadWatch(self.write), threading.get_ident()

        def follow() -> None:
            while True:
                time.sleep(PERIOD_SECONDS)
                watch.look_at(os.getpid(), sys._current_frames().get(forker))
                watch.look_at_others()

        # Otherwise the look would wait until the child blocks, and so never find it at work.
        sys.setswitchinterval(PERIOD_SECONDS / 10)
        with contextlib.suppress(RuntimeError):  # no more threads are allowed
            threading.Thread(target=follow, daemon=True).start()


class Sampler:
    """Made before the set-up, which may fork. Signal handlers run only on the main thread, between
    bytecodes, so a thread of ours watches the others."""

    def __init__(self) -> None:
        self.stacks: Stacks = {}
        self.watch = ThreadWatch(self.keep)
        self.stopping = threading.Event()
        self.watcher = threading.Thread(target=self.watch_threads, daemon=True)
        self.children = ChildLog()
        os.register_at_fork(after_in_child=self.children.follow_this_child)

    def keep(self, frames: Frames, spent: float) -> None:
        self.stacks[frames] = self.stacks.get(frames, 0) + spent

    def watch_threads(self) -> None:
        while not self.stopping.wait(2 * PERIOD_SECONDS):
            self.watch.look_at_others()

    def start(self) -> None:
        for thread in threading.enumerate():
            self.watch.look_at(thread.native_id or 0, None)
        self.watcher.start()
        main = threading.get_native_id()
        signal.signal(signal.SIGPROF, lambda _, frame: self.watch.look_at(main, frame))
        signal.siginterrupt(signal.SIGPROF, False)
        signal.setitimer(signal.ITIMER_PROF, PERIOD_SECONDS, PERIOD_SECONDS)
        self.children.is_open[0] = True

    def stop(self) -> Stacks:
        self.children.is_open[0] = False
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, signal.SIG_IGN)
        self.stopping.set()
        self.watcher.join()
        self.children.read_into(self.keep)
        return self.stacks
