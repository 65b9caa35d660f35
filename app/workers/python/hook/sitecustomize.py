"""Hooks into a program that knows nothing of slowdiff. Each variable asks for one thing:

SLOWDIFF_OPTIMIZER  a line on the pipe $SLOWDIFF_STEPS at each step of an optimizer, which
                    holds the peak of a GPU's memory, or 0
SLOWDIFF_SIGNS      a file, which is told of the interpreter, and of an optimizer that steps
SLOWDIFF_OPERATORS  a folder, for the operators that run between two signals
SLOWDIFF_RECORD     a folder, for the operators of the whole run
SLOWDIFF_LINES      a folder, for how often each line runs
SLOWDIFF_HEAP       the stack of a thread, whenever heap_watch.so asks for it
SLOWDIFF_GPU_HEAP   a folder, for the tensors that are live at the peak of a GPU's memory
SLOWDIFF_SCRATCH    a folder, for the sockets of multiprocessing
"""

from __future__ import annotations

import contextlib
import importlib
import os
import sys
from typing import Any, Callable

# An optimizer leads until the others have taken this many steps without it.
MOST_STEPS_OF_OTHERS = 50
# Peaks are compared at equal numbers of steps. The second is the first with the optimizer's state.
STEPS_OF_A_PEAK = 3
TOGGLE_SIGNAL = 43  # as in operator_recording.hpp
LONGEST_RECORDING_SECONDS = 15
STACK_SIGNAL, HEAP_LOG = 44, 987  # as in probes/heap/watch/variables.hpp


def own_module(name: str) -> Any:
    sys.path.append(os.path.dirname(os.path.dirname(__file__)))
    module = importlib.import_module(name)
    sys.path.pop()
    return module


def give_sign(sign: str) -> None:
    with contextlib.suppress(OSError), open(os.environ["SLOWDIFF_SIGNS"], "ab") as signs:
        signs.write(os.fsencode(sign + "\n"))


class Steps:
    """A program may step several optimizers in turn, or one inside another. One of them counts."""

    def __init__(self) -> None:
        self.leader: Any = lambda: None
        self.steps_of_others = 0
        self.pipe = -1
        self.count = self.gpu_peak = 0

    def after_step(self, optimizer: Any, *_: Any) -> None:
        leader = self.leader()
        if leader is not optimizer:
            self.steps_of_others += 1
            if leader is not None and self.steps_of_others < MOST_STEPS_OF_OTHERS:
                return
            self.leader = importlib.import_module("weakref").ref(optimizer)
        self.steps_of_others = 0
        cuda = sys.modules["torch"].cuda
        if cuda.is_initialized() and not cuda.is_current_stream_capturing():
            cuda.synchronize()
        self.count += 1
        if self.count <= STEPS_OF_A_PEAK and cuda.is_initialized():
            self.gpu_peak = max(self.gpu_peak, own_module("slowdiff_gpu").Gpu().peak_bytes())
            if self.count == STEPS_OF_A_PEAK and "SLOWDIFF_GPU_HEAP" in os.environ:
                # SIGTERM runs no exit handler.
                own_module("slowdiff_gpu_heap").save(os.environ["SLOWDIFF_GPU_HEAP"])
        if os.environ.get("RANK", "0") != "0":
            return
        if self.pipe < 0:
            self.pipe = os.open(os.environ["SLOWDIFF_STEPS"], os.O_WRONLY)
        os.write(self.pipe, b"%d\n" % self.gpu_peak)


def hook_optimizers(module: Any) -> None:
    register = getattr(module, "register_optimizer_step_post_hook", lambda _: None)
    if "SLOWDIFF_OPTIMIZER" in os.environ:
        register(Steps().after_step)
    elif "SLOWDIFF_SIGNS" in os.environ:
        signs = ["optimizer"]
        register(lambda *_: give_sign(signs.pop()) if signs else None)


def record_operators(_torch: Any) -> None:
    import atexit
    import signal
    import threading

    if threading.current_thread() is not threading.main_thread():
        return
    pid, whole = os.getpid(), os.environ.get("SLOWDIFF_RECORD")
    recorder = own_module("slowdiff_torch").Recorder(whole or os.environ["SLOWDIFF_OPERATORS"])
    actions: list[Callable[[], None]] = [recorder.start, recorder.stop]
    if whole:
        too_long = f"the command runs for over {LONGEST_RECORDING_SECONDS} s; give --steps"
        actions = [lambda: recorder.stop(too_long)]
    signal.signal(TOGGLE_SIGNAL, lambda *_: actions.pop(0)() if actions else None)
    signal.siginterrupt(TOGGLE_SIGNAL, False)
    atexit.register(lambda: recorder.stop() if os.getpid() == pid else None)
    os.register_at_fork(after_in_child=lambda: sys.settrace(None))
    open(recorder.stem + ".ready", "w").close()
    if whole:
        timer = threading.Timer(LONGEST_RECORDING_SECONDS, os.kill, (pid, TOGGLE_SIGNAL))
        timer.daemon = True
        timer.start()
        recorder.start()


def watch_gpu_heap(torch: Any) -> None:
    import atexit

    heap, pid = own_module("slowdiff_gpu_heap"), os.getpid()
    torch.cuda._lazy_call(heap.start)
    folder = os.environ["SLOWDIFF_GPU_HEAP"]
    atexit.register(lambda: heap.save(folder) if os.getpid() == pid else None)


def use_scratch_folder(process: Any) -> None:
    """A stepped program ends by SIGTERM, and each of its workers would leave a folder in /tmp."""
    process.current_process()._config.setdefault("tempdir", os.environ["SLOWDIFF_SCRATCH"])


class AfterImport:
    """Calls `hook` once a module is imported, so that no other Python pays for it."""

    def __init__(self, name: str, hook: Callable[[Any], None]) -> None:
        self.name, self.hook = name, hook
        self.is_searching = False
        sys.meta_path.insert(0, self)

    # A program may look for a module long before it imports it.
    def find_spec(self, name: str, *_: Any) -> Any:
        if name != self.name or self.is_searching:
            return None
        self.is_searching = True
        try:
            spec = importlib.import_module("importlib.util").find_spec(name)
        finally:
            self.is_searching = False
        if spec is None or spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        def execute_and_hook(module: Any) -> None:
            execute(module)
            if module.__name__ == name and self in sys.meta_path:
                sys.meta_path.remove(self)
                self.hook(module)

        spec.loader.exec_module = execute_and_hook
        return spec


def run_users_sitecustomize() -> None:
    with contextlib.suppress(ValueError):
        sys.path.remove(os.path.dirname(__file__))
    ours = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, ours)


if "SLOWDIFF_SIGNS" in os.environ:
    give_sign("python " + os.path.realpath(sys.executable))
AfterImport("torch.optim.optimizer", hook_optimizers)
if "SLOWDIFF_OPERATORS" in os.environ or "SLOWDIFF_RECORD" in os.environ:
    AfterImport("torch", record_operators)
if "SLOWDIFF_SCRATCH" in os.environ:
    AfterImport("multiprocessing.process", use_scratch_folder)
if "SLOWDIFF_GPU_HEAP" in os.environ:
    AfterImport("torch", watch_gpu_heap)
if "SLOWDIFF_LINES" in os.environ:
    own_module("slowdiff_lines").count_lines(os.environ["SLOWDIFF_LINES"])
if "SLOWDIFF_HEAP" in os.environ:
    # It needs no lock and no memory, so it can run inside malloc.
    with contextlib.suppress(OSError, RuntimeError):
        importlib.import_module("faulthandler").register(STACK_SIGNAL, HEAP_LOG, all_threads=False)
run_users_sitecustomize()
