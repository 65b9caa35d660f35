"""A pytest plugin that lists a suite's benchmarks, or makes its process a worker for them.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import gc
import math
import os
import signal
import sys
import time
from collections import deque
from typing import Any, Callable, Generator

import pytest
import slowdiff_stacks
import slowdiff_worker
from slowdiff_pytest_ids import TestIds
from slowdiff_pytest_list import Lister, reason_of, tail_of, turn_benchmarks_on

# This folder was put on the path for the imports above, and must hide no module of the user's.
sys.path[:] = [folder for folder in sys.path if folder != slowdiff_stacks.OWN_FOLDER]

LIST_PATH = os.environ.pop("SLOWDIFF_PYTEST_LIST", "")
IDS = TestIds()  # before a conftest.py can make a temporary folder
# Nothing is saved or compared, each test runs here, and one that fails spares the others.
OPTIONS: dict[str, object] = {
    "numprocesses": 0,
    "dist": "no",
    "tx": [],
    "forked": False,
    "maxfail": 0,
    "benchmark_save": None,
    "benchmark_autosave": None,
    "benchmark_json": None,
    "benchmark_compare": [],
    "benchmark_compare_fail": None,
    "benchmark_histogram": [],
    "benchmark_cprofile": None,
}
STOPWATCHES = (time.perf_counter, time.monotonic, time.time)
CPU_CLOCKS = (time.process_time, time.thread_time)
MOST_ROUNDS = 2000  # that one process reports

Runner = Callable[[Any], Any]


def frame_of(target: Any) -> str:
    """For the time in the loop itself, and in a target that is not written in Python."""
    module = getattr(target, "__module__", "")
    if hasattr(target, "__code__"):
        return slowdiff_stacks.frame_name(target.__code__, module)
    return f"{getattr(target, '__qualname__', type(target).__name__)}\t{module}"


class BenchmarkWorker(slowdiff_worker.Worker):
    """`start` runs the next test as far as its call of `benchmark`, where requests are answered
    until `finish`. A pedantic test says how often its target may run, so it is run whole, and its
    rounds are the samples. Only a probe runs it again, since a second run may find a cache full."""

    def __init__(self) -> None:
        super().__init__()
        self.waiting: list[str] = []  # the tests that are still to come
        self.reports: list[Any] = []
        self.rounds: deque[dict[str, float]] = deque()  # of a pedantic test, per call
        self.is_pedantic = self.is_probed = self.has_started = self.has_described = False
        self.owes_reply = self.was_timed = False
        self.warmup_rounds = 0  # of a pedantic test, still to come
        self.own_seconds = 0.0
        self.target_name = ""

    @pytest.hookimpl(trylast=True)
    def pytest_sessionstart(self, session: Any) -> None:
        turn_benchmarks_on(session.config)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        self.items = IDS.benchmarks(session)
        self.patch(sys.modules["pytest_benchmark.fixture"].BenchmarkFixture)
        self.serve()
        session.config._benchmarksession.benchmarks.clear()
        session.testsfailed = 0
        gc.freeze()  # pytest ends with several full collections
        return True

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.reports.append(report)

    def patch(self, fixture_class: Any) -> None:
        make_runner, raw_pedantic = fixture_class._make_runner, fixture_class._raw_pedantic

        def call(fixture: Any, target: Any, /, *args: Any, **kwargs: Any) -> Any:
            self.use(fixture, make_runner(fixture, target, args, kwargs), target)
            if not self.has_started:  # or a plugin is trying a failed test again
                self.warm_up(fixture)
                self.serve_in_test()
            fixture._make_stats(1).update(self.own_seconds / self.last_calls)
            return target(*args, **kwargs)

        def pedantic(fixture: Any, target: Any, **options: Any) -> Any:
            self.is_pedantic, self.warmup_rounds = True, options["warmup_rounds"]
            result = raw_pedantic(fixture, target, **options)
            self.was_timed = True
            return result

        def metered_runner(fixture: Any, target: Any, args: Any, kwargs: Any) -> Runner:
            self.use(fixture, make_runner(fixture, target, args, kwargs), target)
            return self.run_round

        fixture_class._raw, fixture_class._raw_pedantic = call, pedantic
        fixture_class._make_runner = metered_runner

    def use(self, fixture: Any, runner: Runner, target: Any) -> None:
        """pytest-benchmark's own loop does the timing, with the test's timer and its say on gc."""

        def loop(calls: range | None) -> None:
            self.outcome = runner(calls)
            self.own_seconds = self.outcome if calls else self.outcome[0]
            self.last_calls = len(calls) if calls else 1

        self.loop = self.run = loop
        self.is_stopwatch = fixture._timer in STOPWATCHES
        self.has_own_clock = not self.is_stopwatch and fixture._timer not in CPU_CLOCKS
        self.target_name = frame_of(target)

    def warm_up(self, fixture: Any) -> None:
        """As the test's `warmup` asks: for that many calls, or else for its `max_time`."""
        deadline, left, calls = time.monotonic() + fixture._max_time, int(fixture._warmup), 1
        while left > 0 and time.monotonic() < deadline:
            self.run(range(min(calls, left)))
            left -= calls
            calls += calls // 8 + 1

    def timed(self, calls: range | None) -> dict[str, float]:
        tracer = sys.gettrace()  # of a coverage tool
        sys.settrace(None)
        try:
            sample = self.measure_loop(self.run, calls)
        finally:
            sys.settrace(tracer)
        if not self.is_stopwatch:
            return {**sample, "wall": self.own_seconds, "run_queue": 0}
        # Work that is still running when the loop ends has been waited for, and counts.
        return sample if sample["launch"] or self.fences else {**sample, "wall": self.own_seconds}

    def run_round(self, calls: range | None) -> Any:
        if self.warmup_rounds:
            self.warmup_rounds -= 1
            self.run(calls)
        elif self.is_probed:
            self.run_region(self.run, calls)
        else:
            sample = self.timed(calls)
            self.rounds.append({name: total / self.last_calls for name, total in sample.items()})
        return self.outcome

    def serve_in_test(self) -> None:
        self.has_started, self.own_seconds, self.last_calls = True, 0, 1
        self.reply("timing", int(self.has_own_clock), 0)
        self.send("ok")
        self.owes_reply = False
        for verb, *words in self.requests:
            self.owes_reply = True
            if verb == "finish":
                self.was_timed = True
                return
            super().handle(verb, words)
            self.owes_reply = False

    def run_test(self) -> tuple[str, ...] | None:
        """Returns how and why it ended badly."""
        self.reports.clear()
        self.was_timed = False
        if self.test not in self.items:
            return (
                "fail",
                "pytest no longer collects it; give its parameters ids that stay the same",
            )
        item, following = self.items[self.test], self.items.get("".join(self.waiting[:1]))
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        for report in self.reports:
            if report.failed or report.outcome == "rerun":
                return "fail", reason_of(report), tail_of(report)
        # pytest-benchmark keeps the times of a test that then skips, or fails as expected.
        if self.was_timed:
            return None
        skipped = [report for report in self.reports if report.skipped]
        if skipped and not hasattr(skipped[0], "wasxfail"):
            return "skip", reason_of(skipped[0])
        if skipped or self.is_pedantic or self.has_started:
            return "skip", "it is expected to fail"
        return "skip", "it did not call benchmark"

    def start_test(self) -> None:
        self.test = self.waiting.pop(0)
        self.rounds.clear()
        self.is_pedantic = self.has_started = self.has_run = False
        self.owes_reply = True
        self.reply("pid", os.getpid())
        ending = self.run_test()
        if not self.is_pedantic:
            self.finish()
        elif not ending:
            self.rounds = deque(list(self.rounds)[:: math.ceil(len(self.rounds) / MOST_ROUNDS)])
            self.reply("timing", int(self.has_own_clock), len(self.rounds))
        if self.owes_reply:
            self.send(*(ending or ["ok"]))

    def measure(self, calls: int) -> dict[str, float]:
        if not self.is_pedantic:
            return self.timed(range(calls))
        self.rounds.rotate(-1)  # a probe's warm-up may ask for more than there are
        return {name: amount * calls for name, amount in self.rounds[-1].items()}

    def learn_from_first_call(self) -> None:
        self.has_run = True
        self.find_fences()

    def count(self, calls: int, makes_calls: bool) -> None:
        if self.is_pedantic:
            raise RuntimeError("a pedantic benchmark cannot be told how often to run")
        super().count(calls, makes_calls)

    def probe(self, calls: int, seconds: float, most_calls: int) -> None:
        if not self.is_pedantic:
            return super().probe(calls, seconds, most_calls)
        self.is_probed = True
        signal.raise_signal(signal.SIGURG)
        deadline = time.monotonic() + seconds
        with self.sampling():
            if ending := self.run_test():
                self.reply("fail", f"it cannot run twice in a process: {ending[1]}")
            while not ending and time.monotonic() < deadline:
                ending = self.run_test()

    def reply_stacks(self, stacks: slowdiff_stacks.Stacks) -> None:
        """Keeps what lies inside pytest-benchmark's loop."""
        inside: slowdiff_stacks.Stacks = {}
        for frames, spent in stacks.items():
            loops = [at for at, frame in enumerate(frames) if "runner (fixture.py)\t" in frame]
            if loops:
                own = frames[loops[-1] + 1 :] or (self.target_name,)
                inside[own] = inside.get(own, 0) + spent
        super().reply_stacks(inside)

    def finish(self) -> None:
        if not self.has_described:
            super().finish()
        self.has_described = True

    def serve(self) -> None:
        for verb, *words in self.requests:
            if verb == "tests":
                self.waiting = words
            elif verb == "ready":
                self.send("ok")
            elif verb == "start":
                self.start_test()
            else:
                self.handle(verb, words)


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: Any) -> Generator[None, None, None]:
    options = vars(config.option)
    options.update({name: value for name, value in OPTIONS.items() if name in options})
    os.environ.pop("PYTEST_XDIST_WORKER", None)
    config.pluginmanager.register(IDS)
    config.pluginmanager.register(Lister(LIST_PATH, IDS) if LIST_PATH else BenchmarkWorker())
    yield
