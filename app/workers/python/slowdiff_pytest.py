"""A pytest plugin that lists a suite's benchmarks, or makes its process a worker for them.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import gc
import json
import os
import signal
import sys
import time
from typing import Any, Callable, Generator

import pytest
import slowdiff_stacks
import slowdiff_worker

# This folder was put on the path for the imports above, and must hide no module of the user's.
sys.path[:] = [folder for folder in sys.path if folder != slowdiff_stacks.OWN_FOLDER]

LIST_PATH = os.environ.pop("SLOWDIFF_PYTEST_LIST", "")
# Nothing is saved or compared, and xdist would turn the benchmarks off.
OPTIONS: dict[str, object] = {
    "numprocesses": 0,
    "dist": "no",
    "tx": [],
    "benchmark_save": None,
    "benchmark_autosave": None,
    "benchmark_json": None,
    "benchmark_compare": [],
    "benchmark_compare_fail": None,
    "benchmark_histogram": [],
    "benchmark_cprofile": None,
    "benchmark_only": False,
    "benchmark_skip": False,
    "benchmark_enable": True,
}

Runner = Callable[[Any], Any]


def reason_of(report: Any) -> str:
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[2]).replace("Skipped: ", "", 1)
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash:
        return f"{crash.message.splitlines()[0]} ({os.path.basename(crash.path)}:{crash.lineno})"
    errors = [line[1:].strip() for line in str(report.longrepr).splitlines() if line[:2] == "E "]
    return errors[-1] if errors else "it failed"


def frame_of(target: Any) -> str:
    """For the time in the loop itself, and in a target that is not written in Python."""
    module = getattr(target, "__module__", "")
    if hasattr(target, "__code__"):
        return slowdiff_stacks.frame_name(target.__code__, module)
    return f"{getattr(target, '__qualname__', type(target).__name__)}\t{module}"


class Lister:
    """Writes the tests as pytest-benchmark writes its results, for the same importer."""

    def __init__(self, enabled: bool) -> None:
        self.enabled = enabled
        self.uncollected: list[dict[str, object]] = []

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            entry = {"id": report.nodeid, "skipped": report.skipped, "reason": reason_of(report)}
            self.uncollected.append(entry)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        tests = [
            {"fullname": item.nodeid, "params": self.params_of(item), "stats": {"mean": 1}}
            for item in session.items
            if "benchmark" in getattr(item, "fixturenames", ())
        ]
        with open(LIST_PATH, "w") as file:
            listed = {"benchmarks": tests, "uncollected": self.uncollected, "enabled": self.enabled}
            json.dump(listed, file)
        return True

    @staticmethod
    def params_of(item: Any) -> dict[str, object]:
        params = item.callspec.params if hasattr(item, "callspec") else {}
        return {
            name: value if isinstance(value, (int, float, str, type(None))) else "UNSERIALIZABLE"
            for name, value in params.items()
        }


class BenchmarkWorker(slowdiff_worker.Worker):
    """`start` runs the next test as far as its call of `benchmark`, where requests are answered
    until `finish`. A pedantic test says how often its target may run, so it is run whole, and
    again when its rounds are used up."""

    def __init__(self) -> None:
        super().__init__()
        self.waiting: list[str] = []  # the tests that are still to come
        self.reports: list[Any] = []
        self.rounds: list[dict[str, float]] = []  # of a pedantic test, per call
        self.is_pedantic = self.is_probed = self.has_started = self.has_described = False
        self.owes_reply = False
        self.own_seconds = 0.0
        self.target_name = ""

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        self.items = {item.nodeid: item for item in session.items}
        self.patch(sys.modules["pytest_benchmark.fixture"].BenchmarkFixture)
        self.serve()
        session.config._benchmarksession.benchmarks.clear()
        session.testsfailed = 0
        gc.freeze()  # pytest ends with several full collections
        return True

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.reports.append(report)

    def patch(self, fixture_class: Any) -> None:
        make_runner = fixture_class._make_runner

        def call(fixture: Any, target: Any, /, *args: Any, **kwargs: Any) -> Any:
            self.use(fixture, make_runner(fixture, target, args, kwargs), target)
            self.serve_in_test()
            fixture._make_stats(1).update(self.own_seconds / self.last_calls)
            return target(*args, **kwargs)

        def metered_runner(fixture: Any, target: Any, args: Any, kwargs: Any) -> Runner:
            self.use(fixture, make_runner(fixture, target, args, kwargs), target)
            return self.run_round

        fixture_class._raw = call
        fixture_class._make_runner = metered_runner

    def use(self, fixture: Any, runner: Runner, target: Any) -> None:
        """pytest-benchmark's own loop does the timing, with the test's timer and its say on gc."""

        def loop(calls: range | None) -> None:
            self.outcome = runner(calls)
            self.own_seconds = self.outcome if calls else self.outcome[0]
            self.last_calls = len(calls) if calls else 1

        self.loop = self.run = loop
        self.is_stopwatch = fixture._timer in (time.perf_counter, time.monotonic, time.time)
        self.target_name = frame_of(target)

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
        self.is_pedantic = True
        if self.is_probed:
            self.run_region(self.run, calls)
        else:
            sample = self.timed(calls)
            self.rounds.append({name: total / self.last_calls for name, total in sample.items()})
        return self.outcome

    def serve_in_test(self) -> None:
        self.has_started, self.own_seconds, self.last_calls = True, 0, 1
        self.send("ok")
        self.owes_reply = False
        for verb, *words in self.requests:
            self.owes_reply = True
            if verb == "finish":
                return
            super().handle(verb, words)
            self.owes_reply = False

    def run_test(self) -> tuple[str, ...] | None:
        """Returns how and why it ended badly."""
        self.reports.clear()
        if self.test not in self.items:
            return (
                "fail",
                "pytest no longer collects it; give its parameters ids that stay the same",
            )
        item, following = self.items[self.test], self.items.get("".join(self.waiting[:1]))
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        for report in self.reports:
            if report.failed:
                return "fail", reason_of(report), "\n".join(report.longreprtext.splitlines()[-12:])
        skipped = [report for report in self.reports if report.skipped]
        if skipped and not hasattr(skipped[0], "wasxfail"):
            return "skip", reason_of(skipped[0])
        if skipped or not (self.is_pedantic or self.has_started):
            return "skip", "it is expected to fail" if skipped else "it did not call benchmark"
        return None

    def start_test(self) -> None:
        self.test = self.waiting.pop(0)
        self.rounds.clear()
        self.is_pedantic = self.has_started = self.has_run = False
        self.owes_reply = True
        self.reply("pid", os.getpid())
        ending = self.run_test()
        if not self.is_pedantic:
            self.finish()
        if self.owes_reply:
            self.send(*(ending or ["ok"]))

    def measure(self, calls: int) -> dict[str, float]:
        if not self.is_pedantic:
            return self.timed(range(calls))
        if not self.rounds and (ending := self.run_test()):
            raise TestEnded(*ending)
        return {name: amount * calls for name, amount in self.rounds.pop(0).items()}

    def learn_from_first_call(self) -> None:
        self.has_run = True
        self.find_fences()

    def probe(self, calls: int, seconds: float, most_calls: int) -> None:
        if not self.is_pedantic:
            return super().probe(calls, seconds, most_calls)
        self.is_probed = True
        signal.raise_signal(signal.SIGURG)
        deadline = time.monotonic() + seconds
        with self.sampling():
            while not self.run_test() and time.monotonic() < deadline:
                pass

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
                try:
                    self.handle(verb, words)
                except TestEnded as ending:
                    self.send(*ending.args)


class TestEnded(Exception):
    """Its arguments are "fail" or "skip", and the reason."""


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: Any) -> Generator[None, None, None]:
    options = vars(config.option)
    is_off = options.get("benchmark_disable", True) and not options.get("benchmark_enable")
    lister = Lister(not is_off and not options.get("benchmark_skip"))
    options.update({name: value for name, value in OPTIONS.items() if name in options})
    config.pluginmanager.register(lister if LIST_PATH else BenchmarkWorker())
    yield
