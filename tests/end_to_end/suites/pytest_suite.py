"""Each side's variables say what has changed. Most of these tests are timed by a made-up clock."""

import os
import time

import pytest


def setting(name, otherwise):
    return float(os.environ.get(name, otherwise))


def log(event):
    with open("events", "a") as events:
        print(os.getpid(), event, file=events)


class Clock:
    seconds = 0.0

    def now(self):
        return self.seconds

    def spend(self, seconds):
        self.seconds += seconds
        return seconds


CLOCK = Clock()
made_up = pytest.mark.benchmark(timer=CLOCK.now)


@pytest.fixture(scope="module")
def table():
    log("set-up")
    yield
    log("tear-down")


def test_is_no_benchmark():
    raise AssertionError("a plain test ran")


@made_up
@pytest.mark.parametrize("text", ["plain", "a|b [$x] 'q' 5%"])
def test_encode(benchmark, table, text):
    log(text)
    seconds = 1e-3 * (1 if text == "plain" else setting("FACTOR", 1))
    assert benchmark(CLOCK.spend, seconds) == seconds


@made_up
def test_unreliable(benchmark):
    fate = os.environ.get("FATE")
    if fate == "skip":
        pytest.skip("no AVX")
    fates = {"crash": os.abort, "hang": lambda: time.sleep(600), "raise": lambda: 1 / 0}
    result = benchmark(fates.get(fate, lambda: CLOCK.spend(1e-3)))
    assert fate != "wrong", f"{result} is wrong"


@made_up
def test_pedantic(benchmark):
    """Its list is used up by the rounds that it asks for."""
    inputs = [1e-3 * setting("PEDANTIC", 1)] * 3
    benchmark.pedantic(CLOCK.spend, setup=lambda: ((inputs.pop(),), {}), rounds=3)


@pytest.mark.skip(reason="not on Linux")
def test_always_skipped(benchmark):
    benchmark(int)


def count_up(steps):
    for _ in range(steps):
        pass


def test_real_work(benchmark):
    benchmark(count_up, int(setting("STEPS", 1000)))
