"""Times a statement inside the user's interpreter: Python 3.8 or later, standard library only."""

from __future__ import annotations

import ast
import linecache
import os
import resource
import signal
import sys
import time
import traceback
import types
from typing import Any, Callable

import slowdiff_describe
import slowdiff_gpu
import slowdiff_stacks

REQUESTS, REPLIES = 3, 4


def encode(*words: object) -> bytes:
    escaped = (
        str(word).replace("%", "%25").replace(" ", "%20").replace("\n", "%0A") for word in words
    )
    return (" ".join(escaped) + "\n").encode(errors="backslashreplace")


def decode(line: bytes) -> list[str]:
    words = line[:-1].decode(errors="surrogateescape").split(" ")
    return [word.replace("%20", " ").replace("%0A", "\n").replace("%25", "%") for word in words]


def parse(source: str, name: str) -> ast.Module:
    # With the source in the cache, tracebacks show the user's lines.
    linecache.cache[name] = (len(source), None, source.splitlines(True), name)
    return ast.parse(source, name)


def compile_loop(source: str, namespace: dict[str, Any]) -> Callable[[range], None]:
    """A function that runs the statement once per item, sharing its variables with the set-up."""
    statement = parse(source, "<stmt>")
    names = [n for n in compile(statement, "<stmt>", "exec").co_names if n.isidentifier()]
    annotated = {
        node.target.id
        for node in ast.walk(statement)
        if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name)
    }
    shared = ", ".join(["__name__", *(name for name in names if name not in annotated)])
    module: Any = ast.parse(f"def stmt(_calls):\n global {shared}\n for _call in _calls: pass")
    loop = module.body[0].body[1]
    loop.body = statement.body or loop.body
    defined: dict[str, Callable[[range], None]] = {}
    exec(compile(module, "<stmt>", "exec"), namespace, defined)
    return defined["stmt"]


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
        self.sources = {"setup": "", "stmt": ""}
        self.replies: list[bytes] = []
        self.meter = Meter()
        self.gpu = slowdiff_gpu.Gpu()
        self.sampler: slowdiff_stacks.Sampler | None = None

    def reply(self, *words: object) -> None:
        self.replies.append(encode(*words))

    def send(self, *words: object) -> None:
        self.reply(*words)
        unsent = b"".join(self.replies)
        self.replies.clear()
        while unsent:
            unsent = unsent[os.write(REPLIES, unsent) :]

    def start(self) -> None:
        # The user's code gets a __main__ of its own, so that what it defines can be pickled.
        self.own_module = sys.modules["__main__"]
        module = sys.modules["__main__"] = types.ModuleType("__main__")
        sys.path[0] = os.getcwd()
        self.loop = compile_loop(self.sources["stmt"], vars(module))
        exec(compile(parse(self.sources["setup"], "<setup>"), "<setup>", "exec"), vars(module))
        self.reply("pid", os.getpid())

    def measure(self, calls: int) -> dict[str, float]:
        gpu, loop, clock, repeats = self.gpu, self.loop, time.perf_counter, range(calls)
        gpu.synchronize()
        before = self.meter.read()
        gpu.record_start()
        start = clock()
        loop(repeats)
        end = launched = clock()
        on_gpu = gpu.is_used()
        if on_gpu:
            gpu.record_stop()
            gpu.synchronize()
            end = clock()
        used = {name: total - before[name] for name, total in self.meter.read().items()}
        launch = launched - start if on_gpu else 0
        return {**used, "wall": end - start, "launch": launch, "gpu": gpu.elapsed()}

    def sample(self, calls: int, count: int, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        samples = [self.measure(calls)]
        while len(samples) < count and time.monotonic() < deadline:
            samples.append(self.measure(calls))
        for sample in samples:
            self.reply("sample", *(word for field in sample.items() for word in field))

    def probe(self, calls: int, seconds: float, most_calls: int) -> None:
        self.gpu.synchronize()
        signal.raise_signal(signal.SIGURG)
        deadline = time.monotonic() + seconds
        if self.sampler:
            self.sampler.start()
        for _ in range(max(1, most_calls // calls)):
            os.write(REPLIES, b"begin %d\n" % time.monotonic_ns())
            self.loop(range(calls))
            self.gpu.synchronize()
            os.write(REPLIES, b"end %d %d\n" % (time.monotonic_ns(), calls))
            if time.monotonic() >= deadline:
                break
        if self.sampler:
            self.reply_stacks(self.sampler.stop())

    def reply_stacks(self, stacks: slowdiff_stacks.Stacks) -> None:
        packages = slowdiff_describe.packages_by_module()
        for frames, spent in stacks.items():
            module = frames[-1].rpartition("\t")[2].split(".")[0].lower()
            functions = (frame.rpartition("\t")[0] for frame in frames)
            self.reply("stack", spent, packages.get(module, ""), *functions)

    def finish(self) -> None:
        for key, value in {**slowdiff_describe.describe(), **self.gpu.describe()}.items():
            self.reply("environment", key, value)

    def handle(self, verb: str, words: list[str]) -> None:
        if verb in self.sources:
            self.sources[verb] = words[0]
        elif verb == "stacks":
            self.sampler = slowdiff_stacks.Sampler()
        elif verb == "move":
            move_to(int(words[0]))
        elif verb == "start":
            self.start()
        elif verb == "sample":
            self.sample(int(words[0]), int(words[1]), float(words[2]))
        elif verb == "probe":
            self.probe(int(words[0]), float(words[1]), int(words[2]))
        elif verb == "finish":
            self.finish()
        if verb in ("start", "sample", "probe", "finish"):
            self.send("ok")


def move_to(cpu: int) -> None:
    """Goes to a CPU without being bound to it."""
    allowed = os.sched_getaffinity(0)
    if cpu in allowed:
        os.sched_setaffinity(0, {cpu})
        os.sched_setaffinity(0, allowed)


def report(error: BaseException) -> str:
    """Prints the traceback without our own frames, and returns its last line."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename in (__file__, ast.__file__):
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames)
    sys.stderr.flush()
    if isinstance(error, SyntaxError):
        return f"SyntaxError: {error}"
    return "".join(traceback.format_exception_only(type(error), error)).strip()[:500]


def main() -> int:
    os.set_inheritable(REQUESTS, False)
    os.set_inheritable(REPLIES, False)
    worker, pid = Worker(), os.getpid()
    with open(REQUESTS, "rb") as requests:
        for line in requests:
            verb, *words = decode(line)
            try:
                worker.handle(verb, words)
            except BaseException as error:
                if os.getpid() != pid:
                    raise  # a child that the user's code forked
                worker.send("fail", report(error))
                return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
