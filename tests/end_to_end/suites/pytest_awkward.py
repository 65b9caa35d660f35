"""Each benchmark takes a time of its own on a made-up clock, so none can pass for another."""

import gc
import itertools
import unittest

import pytest


class Clock:
    seconds = 0.0

    def now(self):
        self.seconds += 2**-40  # pytest-benchmark waits for a clock to tick
        return self.seconds

    def spend(self, milliseconds):
        self.seconds += milliseconds / 1000


CLOCK = Clock()
pytestmark = pytest.mark.benchmark(timer=CLOCK.now)


def in_turn(*costs):
    """The last cost stays."""
    left = itertools.chain(costs, itertools.repeat(costs[-1]))
    return lambda *_: CLOCK.spend(next(left))


@pytest.fixture
def indirect(benchmark):
    return lambda cost: benchmark(CLOCK.spend, cost)


def fixture_by_name(request):
    return request.getfixturevalue("benchmark")


def test_plain():
    pass


def test_indirect(indirect):
    indirect(1)


def test_by_name(request):
    fixture_by_name(request)(CLOCK.spend, 2)


@pytest.mark.parametrize("cost", [3, 4], ids=["é::[x] y", "é::[x] y"])
def test_namesakes(benchmark, cost):
    benchmark(CLOCK.spend, cost)


class TestOld(unittest.TestCase):
    @pytest.fixture(autouse=True)
    def keep(self, benchmark):
        self.benchmark = benchmark

    def test_method(self):
        self.benchmark(CLOCK.spend, 5)


@pytest.mark.xfail
def test_wrong_as_expected(benchmark):
    assert benchmark(CLOCK.spend, 6)


def test_skips_afterwards(benchmark):
    benchmark(CLOCK.spend, 7)
    pytest.skip("nothing to check it against")


@pytest.mark.benchmark(timer=CLOCK.now, disable_gc=True)
def test_without_gc(benchmark):
    benchmark(lambda: CLOCK.spend(100 if gc.isenabled() else 8))


@pytest.mark.benchmark(
    timer=CLOCK.now, warmup=True, warmup_iterations=3000, max_time=60, min_time=1
)
def test_warmup(benchmark):
    benchmark(in_turn(*[100] * 2900, 9))


def test_pedantic_warmup(benchmark):
    benchmark.pedantic(in_turn(100, 100, 100, 100, 10), warmup_rounds=2, iterations=2)


def test_pedantic_setup(benchmark):
    def setup():
        CLOCK.spend(100)
        return (11,), {}

    benchmark.pedantic(CLOCK.spend, setup=setup, rounds=2, warmup_rounds=3)


def test_pedantic_teardown(benchmark):
    benchmark.pedantic(in_turn(12), teardown=in_turn(100), rounds=3)


CACHED = in_turn(13, 0.001)


def test_pedantic_cold(benchmark):
    benchmark.pedantic(CACHED)


@pytest.mark.skipif(True, reason="no AVX")
def test_skipped(benchmark):
    benchmark(int)


def test_unused(benchmark):
    pass


@pytest.mark.xfail
def test_raises_as_expected(benchmark):
    benchmark(int, "x")


@pytest.mark.slow
def test_marked(benchmark):
    benchmark(int)


def test_left_out(benchmark):
    benchmark(int)
