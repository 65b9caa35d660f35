"""A pytest-benchmark suite of 20. FACTOR scales the work of test_checksum[1024]."""

import collections
import json
import os
import random

import pytest

sized = pytest.mark.parametrize("size", [64, 256, 1024, 4096])


def numbers(count):
    return random.Random(1).choices(range(10**6), k=int(count))


def fold_words(words):
    total = 0
    for word in words:
        total = (total * 31 + word) % 65521
    return total


@sized
def test_checksum(benchmark, size):
    factor = float(os.environ.get("FACTOR", 1)) if size == 1024 else 1
    benchmark(fold_words, numbers(size * factor))


@sized
def test_sort(benchmark, size):
    benchmark(sorted, numbers(size))


@sized
def test_count(benchmark, size):
    benchmark(collections.Counter, numbers(size))


@sized
def test_json(benchmark, size):
    benchmark(json.dumps, numbers(size))


@sized
def test_format(benchmark, size):
    values = numbers(size)
    benchmark(lambda: ",".join(f"{value:x}" for value in values))
