"""Times a statement inside the user's interpreter: Python 3.8 or later, standard library only."""

from __future__ import annotations

import ast
import contextlib
import gc
import os
import resource
import signal
import sys
import time
import traceback
from typing import Any, Callable, Generator, Iterator

import slowdiff_describe
import slowdiff_gpu
import slowdiff_jax
import slowdiff_main
import slowdiff_stacks
import slowdiff_torch

REQUESTS, REPLIES = 3, 4
MOST_RECORDED_CALLS = 200

Loop = Callable[[range], None]


def encode(*words: object) -> bytes:
    escaped = (
        str(word).replace("%", "%25").replace(" ", "%20").replace("\n", "%0A") for word in words
    )
    return (" ".join(escaped) + "\n").encode(errors="backslashreplace")


def decode(line: bytes) -> list[str]:
    words = line[:-1].decode(errors="surrogateescape").split(" ")
    return [word.replace("%20", " ").replace("%0A", "\n").replace("%25", "%") for word in words]


def read_requests() -> Iterator[list[str]]:
    with open(REQUESTS, "rb") as lines:
        yield from map(decode, lines)


def compile_loop(
    source: str, namespace: dict[str, Any], on_result: Callable[[Any], Any] | None = None
) -> Loop:
    """A function that runs the statement once per item, sharing its variables with the set-up.
    The value of its last line passes through `on_result`."""
    statement = slowdiff_main.parse(source, "<stmt>")
    names = [n for n in compile(statement, "<stmt>", "exec").co_names if n.isidentifier()]
    annotated = {
        node.target.id
        for node in ast.walk(statement)
        if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name)
    }
    shared = ", ".join(["__name__", *(name for name in names if name not in annotated)])
    module: Any = ast.parse(
        f"def stmt(_calls, _on_result=_on_result):\n global {shared}\n for _call in _calls: pass"
    )
    loop = module.body[0].body[1]
    loop.body = statement.body or loop.body
    if on_result and isinstance(last := loop.body[-1], (ast.Expr, ast.Assign)):
        call = ast.Call(ast.Name("_on_result", ast.Load()), [last.value], [])
        last.value = ast.fix_missing_locations(ast.copy_location(call, last.value))
    defined: dict[str, Any] = {"_on_result": on_result}
    exec(compile(module, "<stmt>", "exec"), namespace, defined)
    compiled: Loop = defined["stmt"]
    return compiled


class Meter:
    """Running totals, named as in protocol/sample.hpp."""

    def __init__(self) -> None:
        try:
            self.schedstat = os.open("/proc/thread-self/schedstat", os.O_RDONLY)
        except OSError:
            self.schedstat = -1

    def read(self) -> dict[str, float]:
        own = resource.getrusage(resource.RUSAGE_SELF)
        reaped = resource.getrusage(resource.RUSAGE_CHILDREN)
        waiting = int(os.pread(self.schedstat, 96, 0).split()[1]) if self.schedstat >= 0 else 0
        major = own.ru_majflt + reaped.ru_majflt
        voluntary = own.ru_nvcsw + reaped.ru_nvcsw
        return {
            "cpu": time.process_time() + reaped.ru_utime + reaped.ru_stime,
            "own_cpu": time.thread_time(),
            "run_queue": waiting * 1e-9,
            "user": own.ru_utime + reaped.ru_utime,
            "system": own.ru_stime + reaped.ru_stime,
            "page_faults": own.ru_minflt + reaped.ru_minflt + major,
            "major_page_faults": major,
            "context_switches": own.ru_nivcsw + reaped.ru_nivcsw + voluntary,
            "voluntary_context_switches": voluntary,
        }


class Worker:
    def __init__(self) -> None:
        os.set_inheritable(REQUESTS, False)
        os.set_inheritable(REPLIES, False)
        self.requests = read_requests()
        self.sources = {"setup": "", "stmt": ""}
        self.entry_module = sys.modules["__main__"]  # still running, so it must stay alive
        self.namespace: dict[str, Any] = {}
        self.replies: list[bytes] = []
        self.meter = Meter()
        self.gpu = slowdiff_gpu.Gpu()
        self.sampler: slowdiff_stacks.Sampler | None = None
        self.operators_folder = ""
        self.setup_seconds = 0.0
        self.has_run = False
        self.flushes_l2 = False
        self.on_result: Callable[[Any], Any] | None = None
        self.fences: list[Callable[[], object]] = []

    def reply(self, *words: object) -> None:
        self.replies.append(encode(*words))

    def send(self, *words: object) -> None:
        self.reply(*words)
        unsent = b"".join(self.replies)
        self.replies.clear()
        while unsent:
            unsent = unsent[os.write(REPLIES, unsent) :]

    def become_main(self) -> None:
        self.namespace = self.namespace or slowdiff_main.become_main(**self.sources)

    @contextlib.contextmanager
    def setting_up(self) -> Generator[None, None, None]:
        start = time.perf_counter()
        yield
        self.setup_seconds += time.perf_counter() - start

    def start(self) -> None:
        self.become_main()
        self.loop = compile_loop(self.sources["stmt"], self.namespace, self.await_first_result)
        setup = slowdiff_main.parse(self.sources["setup"], "<setup>")
        with self.setting_up():
            exec(compile(setup, "<setup>", "exec"), self.namespace)
        self.reply("setup", f"{self.setup_seconds:.9f}")
        self.reply("pid", os.getpid())

    def await_first_result(self, value: Any) -> Any:
        if slowdiff_jax.holds_arrays(value):
            self.on_result = sys.modules["jax"].block_until_ready
        return self.on_result(value) if self.on_result else value

    def learn_from_first_call(self) -> None:
        """So that a statement pays for waiting only if there is something to wait for."""
        self.has_run = True
        self.loop = compile_loop(self.sources["stmt"], self.namespace, self.on_result)
        self.find_fences()
        self.check_flush()

    def check_flush(self) -> None:
        if self.flushes_l2 and not self.gpu.is_used():
            raise RuntimeError(
                '"flush_l2" needs PyTorch or CuPy on a GPU, and the statement uses neither; '
                "remove it, or import cupy in the set-up"
            )

    def find_fences(self) -> None:
        self.fences = slowdiff_jax.fences()

    def synchronize(self) -> None:
        for fence in self.fences:
            fence()
        self.gpu.synchronize()

    def measure(self, calls: int) -> dict[str, float]:
        if not self.flushes_l2:
            return self.measure_loop(self.loop, range(calls))
        totals: dict[str, float] = {}
        for _ in range(calls):
            self.gpu.flush_l2()
            for name, value in self.measure_loop(self.loop, range(1)).items():
                totals[name] = totals.get(name, 0) + value
        return totals

    def measure_loop(self, loop: Callable[[Any], None], repeats: range | None) -> dict[str, float]:
        gpu, clock = self.gpu, time.perf_counter
        self.synchronize()
        before = self.meter.read()
        gpu.record_start()
        start = clock()
        loop(repeats)
        end = launched = clock()
        on_gpu = gpu.is_used()
        if on_gpu or self.fences:
            gpu.record_stop()
            self.synchronize()
            end = clock()
            gpu.record_idle()
        used = {name: total - before[name] for name, total in self.meter.read().items()}
        launch = launched - start if on_gpu else 0
        return {**used, "wall": end - start, "launch": launch, "gpu": gpu.elapsed()}

    def sample(self, calls: int, count: int, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        samples = [self.measure(calls)]
        if not self.has_run:
            self.learn_from_first_call()
        while len(samples) < count and time.monotonic() < deadline:
            samples.append(self.measure(calls))
        for sample in samples:
            self.reply("sample", *(word for field in sample.items() for word in field))

    def probe(self, calls: int, seconds: float, most_calls: int) -> None:
        self.synchronize()
        signal.raise_signal(signal.SIGURG)
        deadline = time.monotonic() + seconds
        calls = 1 if self.flushes_l2 else calls
        with self.sampling():
            for _ in range(max(1, most_calls // calls)):
                if self.flushes_l2:
                    self.gpu.flush_l2()
                self.run_region(self.loop, range(calls))
                if time.monotonic() >= deadline:
                    break

    def count(self, calls: int, makes_calls: bool) -> None:
        self.loop(range(1))
        self.learn_from_first_call()
        # Python allocates no number of a range this short.
        batch = range(min(calls, 100))
        empty = compile_loop("pass", self.namespace)
        loop = self.loop if makes_calls else empty
        # Or where a collection falls would depend on all that came before.
        gc.collect()
        os.write(REPLIES, b"begin %d\n" % time.monotonic_ns())
        for _ in range(calls // len(batch)):
            loop(batch)
        os.write(REPLIES, b"end %d %d\n" % (time.monotonic_ns(), calls))

    def record_operators(self, seconds: float) -> None:
        if "torch" not in sys.modules:
            return
        self.synchronize()
        recorder = slowdiff_torch.Recorder(self.operators_folder)
        recorder.start()
        calls, deadline = 0, time.monotonic() + seconds
        while calls == 0 or (calls < MOST_RECORDED_CALLS and time.monotonic() < deadline):
            self.loop(range(1))
            calls += 1
        recorder.stop()
        with open(os.path.join(self.operators_folder, "calls"), "w") as file:
            file.write(str(calls))

    def run_region(self, loop: Callable[[Any], None], repeats: range | None) -> None:
        os.write(REPLIES, b"begin %d\n" % time.monotonic_ns())
        loop(repeats)
        self.synchronize()
        os.write(REPLIES, b"end %d %d\n" % (time.monotonic_ns(), len(repeats) if repeats else 1))

    @contextlib.contextmanager
    def sampling(self) -> Generator[None, None, None]:
        if self.sampler:
            self.sampler.start()
        yield
        if self.sampler:
            self.reply_stacks(self.sampler.stop())

    def reply_stacks(self, stacks: slowdiff_stacks.Stacks) -> None:
        packages = slowdiff_describe.packages_by_module()
        for frames, spent in stacks.items():
            module = frames[-1].rpartition("\t")[2].split(".")[0].lower()
            functions = (frame.rpartition("\t")[0] for frame in frames)
            self.reply("stack", spent, packages.get(module, ""), *functions)

    def finish(self) -> None:
        for facts in (slowdiff_describe.describe, slowdiff_torch.thread_counts, self.gpu.describe):
            for key, value in facts().items():
                self.reply("environment", key, value)
        if peak := self.gpu.peak_bytes():
            self.reply("counter", "gpu_memory", peak)

    def handle(self, verb: str, words: list[str]) -> None:
        if verb in self.sources:
            self.sources[verb] = words[0]
        elif verb == "stacks":
            self.sampler = slowdiff_stacks.Sampler()
        elif verb == "count":
            self.count(int(words[0]), words[1] == "1")
        elif verb == "record":
            self.operators_folder = words[0]
        elif verb == "operators":
            self.record_operators(float(words[0]))
        elif verb == "flush_l2":
            self.flushes_l2 = True
        elif verb == "move":
            move_to(int(words[0]))
        elif verb == "import":
            self.become_main()
            with self.setting_up():
                slowdiff_main.import_packages(self.sources["setup"])
        elif verb == "start":
            self.start()
        elif verb == "sample":
            self.sample(int(words[0]), int(words[1]), float(words[2]))
        elif verb == "probe":
            self.probe(int(words[0]), float(words[1]), int(words[2]))
        elif verb == "finish":
            self.finish()
        if verb in ("ready", "start", "sample", "count", "operators", "probe", "finish"):
            self.send("ok")


def move_to(cpu: int) -> None:
    """Goes to a CPU without being bound to it."""
    allowed = os.sched_getaffinity(0)
    if cpu in allowed:
        os.sched_setaffinity(0, {cpu})
        os.sched_setaffinity(0, allowed)


def report(error: BaseException) -> str:
    """Prints the traceback without our own frames, and returns its last line."""
    frames, ours = error.__traceback__, (__file__, slowdiff_main.__file__, ast.__file__)
    while frames and frames.tb_frame.f_code.co_filename in ours:
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames)
    sys.stderr.flush()
    if isinstance(error, SyntaxError):
        return f"SyntaxError: {error}"
    # slowdiff shortens it further, once it has masked it.
    return "".join(traceback.format_exception_only(type(error), error)).strip()[:16384]


def main() -> int:
    worker, pid = Worker(), os.getpid()
    for verb, *words in worker.requests:
        try:
            worker.handle(verb, words)
        except BaseException as error:
            if os.getpid() != pid:
                raise  # a child that the user's code forked
            worker.send("fail", report(error))
            return 1
    gc.freeze()  # collecting PyTorch's objects would be most of the time that an exit takes
    return 0
